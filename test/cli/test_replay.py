import csv
import json
import subprocess
import sys
import tracemalloc

import pytest
from scenes.answers import body, counter_at, header

from har_nodes.cli.main import main
from har_nodes.recordings.jsonl import write_jsonl
from har_nodes.recordings.video import read_video
from har_nodes.records import TOPICS, Skeletons


def visit(duration_s):
    """Someone stands there from 1 s on, while a bottle is taken at 2 s and put back at 3 s."""
    for step in range(10 * duration_s + 1):
        yield Skeletons(header(100 + step / 10), 320, 240, skeletons=(body(1, 160, 20, 200),) * (step >= 10))
        if step % 10 == 0:
            yield counter_at(100 + step / 10, "bottle", {20: "REMOVE", 30: "ADD"}.get(step % 40, "UNCHANGED"))


@pytest.fixture
def replay(tmp_path, monkeypatch, capsys):
    """Run `har replay` in a folder that holds visit.jsonl; return the exit status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    write_jsonl("visit.jsonl", visit(4))

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["replay", *map(str, arguments)])
        return stop.value.code, *capsys.readouterr()

    return run


def test_a_plain_replay_says_what_happened_and_writes_nothing(replay, tmp_path):
    status, out, _ = replay("visit.jsonl")
    assert status == 0
    assert out.startswith("visit.jsonl: 4.0 s\n")
    assert "0:02.0             counter    bottle removed\n" in out
    assert "Counter: bottle removed x1, bottle added x1" in out
    assert [path.name for path in tmp_path.iterdir()] == ["visit.jsonl"]


def test_every_output_is_written_in_one_pass(replay, tmp_path):
    pytest.importorskip("matplotlib", reason="pages need the `plots` extra")
    options = [
        "--jsonl",
        "a/out.jsonl",
        "--video",
        "out.mp4",
        "--report",
        "out.html",
        "--episodes",
        "out.csv",
    ]
    assert replay("visit.jsonl", *options)[0] == 0
    assert len(list(read_video("out.mp4"))) == 41
    assert "person 1: activity" in (tmp_path / "out.html").read_text()
    rows = list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))
    assert ["2.000", "2.000", "bottle removed", "counter", ""] in rows
    topics = {json.loads(line)["topic"] for line in (tmp_path / "a/out.jsonl").read_text().splitlines()}
    assert topics >= {f"/{topic}" for topic in TOPICS.values()} - {"/har/embeddings"} - {
        "/har/objects",
        "/activity/events",
    }


def test_a_replay_of_its_own_output_is_the_same(replay, tmp_path):
    replay("visit.jsonl", "--jsonl", "first.jsonl", "--episodes", "first.csv")
    status, out, err = replay("first.jsonl", "--jsonl", "-", "--expect", "first.csv", "--tolerance", 0)
    assert (status, out) == (0, (tmp_path / "first.jsonl").read_text())
    assert err.endswith("Agrees with first.csv (tolerance 0 s)\n")


@pytest.mark.parametrize(("device", "start"), [("/dev/null", "visit.jsonl:"), ("/dev/stdout", '{"topic"')])
def test_the_usual_devices_are_understood(replay, device, start):
    assert replay("visit.jsonl", "--jsonl", device)[1].startswith(start)


@pytest.mark.parametrize(("tolerance_s", "status"), [(1, 0), (0.2, 1)])
def test_a_late_event_fails_beyond_the_tolerance(replay, tmp_path, tolerance_s, status):
    (tmp_path / "labels.csv").write_text("Start;End;Label\r\n1,5;;Bottle Removed\r\n2;3;bottle added\r\n")
    result = replay("visit.jsonl", "--expect", "labels.csv", "--tolerance", tolerance_s)
    assert result[0] == status
    assert ("expected bottle removed, not found" in result[1]) == bool(status)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("visit.jsonl --jsonl visit.jsonl", "would overwrite an input"),
        ("visit.jsonl --episodes new/../visit.jsonl", "would overwrite an input"),
        ("visit.jsonl --report symbolic.html", "would overwrite an input"),
        ("visit.jsonl --video hard.mp4", "would overwrite an input"),
        ("bag --jsonl bag/metadata.yaml", "would overwrite an input"),
        ("bag/metadata.yaml --jsonl bag/bag_0.mcap", "would overwrite an input"),
        ("visit.jsonl --expect old.csv --episodes old.csv", "would overwrite an input"),
        ("visit.jsonl --jsonl both --episodes both", "would overwrite the output of --jsonl"),
        ("visit.jsonl --report bag", "name a file"),
        ("visit.jsonl --episodes -", "name a file"),
        ("~/visit.jsonl --jsonl visit.jsonl", "would overwrite an input"),
        ("visit.jsonl --episodes old.csv/out.csv", "cannot write in"),
        ("visit.jsonl --video out.gif", "must end in"),
        ("visit.jsonl --expect none.csv", "cannot read none.csv"),
        ("visit.jsonl --tolerance nan", "a number of seconds"),
        ("visit.jsonl --model old.csv", "not a model"),
        ("none.mp4", "no such file"),
        ("cut.jsonl --jsonl old.csv --video out.mp4", "cut.jsonl, line"),
    ],
)
def test_a_mistake_is_one_line_and_changes_no_file(replay, tmp_path, arguments, words):
    (tmp_path / "bag").mkdir()
    for name in ("old.csv", "bag/metadata.yaml", "bag/bag_0.mcap"):
        (tmp_path / name).write_text("old")
    (tmp_path / "cut.jsonl").write_text((tmp_path / "visit.jsonl").read_text()[:-30] + "\n")
    (tmp_path / "symbolic.html").symlink_to("visit.jsonl")
    (tmp_path / "hard.mp4").hardlink_to("visit.jsonl")

    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = files()
    status, out, err = replay(*arguments.split())
    assert (status, out) == (2, "")
    assert words in err.splitlines()[-1]
    assert files() == before


@pytest.mark.parametrize(("option", "status"), [("--video=out.avi", 0), ("--report=out.html", 2)])
def test_only_the_report_needs_matplotlib_and_nothing_needs_ros(replay, option, status):
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['rclpy', 'matplotlib', 'torch', 'har_nodes.msg']));"
    )
    script += "from har_nodes.cli.main import main; main()"
    command = [sys.executable, "-c", script, "replay", "visit.jsonl", option]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == status, result.stderr
    assert ("pip install" in result.stderr) == bool(status)


def test_memory_does_not_grow_with_the_length(replay):
    peaks = []
    for duration_s in (1, 4, 24):
        write_jsonl("long.jsonl", visit(duration_s))
        tracemalloc.start()
        replay("long.jsonl", "--jsonl", "out.jsonl", "--video", "out.avi")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.05 * peaks[1]


def test_a_real_clip_meets_its_authors_labels(replay, tmp_path, data, weights):
    (tmp_path / "labels.csv").write_text("start,end,label\n0,3,sitting\n")
    clip = data / "home_video" / "s1_16.mp4"
    status, out, _ = replay(clip, "--weights", weights, "--expect", "labels.csv")
    assert status == 0, out
