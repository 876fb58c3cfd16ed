from pathlib import Path

import pytest
from scenes.actors import act

from har_nodes.classifier.model import Model
from har_nodes.cli.main import main
from har_nodes.recordings.jsonl import write_jsonl

HOME_SCENARIO = Path(__file__).parents[2] / "config" / "home_scenario.yaml"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run `har` in a folder whose `data` has two labels. Returns the exit status and all that was printed."""
    monkeypatch.chdir(tmp_path)
    for seed, (arms, held) in enumerate([("flying", "bottle"), ("stretching", "bowl")] * 2):
        write_jsonl(tmp_path / "data" / arms / f"{seed}.jsonl", act(arms, seed, 2, holding=held))

    def run(line):
        with pytest.raises(SystemExit) as ended:
            main(line.split())
        return ended.value.code or 0, "".join(capsys.readouterr())

    return run


def test_the_papers_options_reach_the_model(run):
    status, output = run(
        "train data -o m.npz --features paper --objects Bottle,bwol "
        "--lambda1 0.1 --lambda2 2 --solver algorithm1"
    )
    model = Model.load(Path("m.npz"))
    assert (status, model.features.kind, model.features.objects) == (0, "paper", ("bottle", "bwol"))
    assert (model.activity.lambda1, model.activity.lambda2) == pytest.approx((0.1, 2))
    assert "Never seen, so without weight: bwol. The detector saw bowl" in output


def test_the_home_scenario_has_the_papers_five_objects_and_an_option_wins_over_it(run):
    Path("home.yaml").write_text(HOME_SCENARIO.read_text() + "Lambda1: 5\nlambda2: 7\n")
    assert run("train data -o m.npz --config home.yaml --lambda2 1")[0] == 0
    model = Model.load(Path("m.npz"))
    assert model.features.objects == ("bottle", "wine_glass", "refrigerator", "bowl", "spoon")
    assert (model.activity.lambda1, model.activity.lambda2) == pytest.approx((5, 1))


def test_what_was_taught_from_files_is_listed_and_can_be_trained_on(run):
    assert run("train data -o m.npz --features paper")[0] == 0
    for seed in range(2):
        write_jsonl(Path(f"shown/{seed}.jsonl"), act("hanging", seed, 3))
    Path("shown/0.csv").write_text("start,end,label\n0,2,soaring\n2,3,landing\n")
    status, output = run("teach Soaring --model m.npz --from shown/1.jsonl")
    assert status == 2 and "too short" in output
    status, output = run("teach Soaring --model m.npz --from shown/0.jsonl shown/1.jsonl")
    assert status == 0 and "of 50 frames" in output
    assert "soaring     1 lesson" in run("teach --list --model m.npz")[1]
    assert "Wrote again.npz: soaring;" in run("train m.taught -o again.npz --features paper")[1]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train nowhere -o m.npz", "nowhere: no such file or folder"),
        ("train data -o data", "name a file"),
        ("train data -o data/flying/0.jsonl", "would overwrite an input"),
        ("train data -o m.json", "ends in .npz"),
        ("train data -o m.npz --lambda1 nan", "finite"),
        ("train data -o m.npz --config data/flying/0.jsonl", "0.jsonl, line"),
        ("train data -o m.npz --starter --lambda1 1", "--starter"),
        ("train data -o m.npz --starter", "docs/data.md"),
        ("teach", "give one of"),
        ("teach watering plants", "quotes"),
        ("teach ../up --from data", "cannot be a label"),
        ("teach up --from nowhere.mp4", "nowhere.mp4: no such file"),
        ("teach --forget flying", "there are: brushing_teeth"),
        ("teach --undo", "nothing to undo"),
    ],
)
def test_a_mistake_gets_one_line(run, line, cause):
    status, output = run(line)
    assert (status, output.count("\n")) == (2, 1) and cause in output
