import json

import pytest

from har_nodes.errors import HarError
from har_nodes.fusion.parameters import Parameters
from har_nodes.fusion.pipeline import replay
from har_nodes.records import Activity, State
from har_nodes.storage import BUNDLED

DEMO = BUNDLED / "demo.jsonl.gz"


@pytest.fixture
def file_of(tmp_path):
    def write(*heads, values="min_confidence: 0.9"):
        path = tmp_path / "robot.yaml"
        path.write_text("".join(f"{head}:\n  ros__parameters:\n    {values}\n" for head in heads))
        return path

    return write


@pytest.mark.parametrize(
    "head", ["/**", "fusion_node", "/fusion_node", "/robot1/fusion_node", "/**/fusion_node", "/*/fusion_node"]
)
def test_block_that_reaches_the_node_applies(file_of, head):
    assert Parameters.read([file_of(head)]).settings("fusion").min_confidence == 0.9


@pytest.mark.parametrize(
    "head", ["har_nodes", "har", "/robot1/har_nodes", "fusion", "fusoin_node", "Fusion_Node"]
)
def test_block_that_is_meant_for_us_and_reaches_no_node_is_refused_by_name(file_of, head):
    with pytest.raises(HarError, match=f"{head.lstrip('/')}.* reaches no node"):
        Parameters.read([file_of(head)])


def test_blocks_of_other_packages_are_left_alone(file_of):
    path = file_of("amcl", "camera/camera", values="enabled: false")
    assert Parameters.read([path]).settings("fusion").enabled


def test_two_robots_in_one_file_are_refused_offline(file_of):
    with pytest.raises(HarError, match="/a and /b"):
        Parameters.read([file_of("/a/fusion_node", "/b/fusion_node")])


def test_value_in_one_nodes_block_holds_for_all_and_the_command_line_comes_first(file_of):
    path = file_of("fusion_node", values="enabled: false\n    min_confidence: 0.9")
    parameters = Parameters.read([path], ["min_confidence:=0.2"])
    assert not parameters.settings("skeleton").enabled
    assert parameters.settings("fusion").min_confidence == 0.2


@pytest.mark.parametrize(
    ("assignment", "words"),
    [("min_confidnce:=1", "nearest is 'min_confidence'"), ("min_confidence=1", "NAME:=VALUE")],
)
def test_mistyped_assignment_is_refused(assignment, words):
    with pytest.raises(HarError, match=words):
        Parameters.read([], [assignment])


def test_replay_takes_the_robots_file_as_the_library_takes_its_values(har, file_of):
    def labels(*options):
        lines = map(json.loads, har("replay", DEMO, "--jsonl", "-", *options).stdout.splitlines())
        return [line["label"] for line in lines if line["topic"] == "/activity"]

    def by_library(**values):
        return [one.label for one in replay(DEMO, parameters=values) if isinstance(one, Activity)]

    tuned = labels("--params-file", file_of("/robot1/fusion_node", values="switch_after_s: 3"))
    assert tuned == by_library(switch_after_s=3) != by_library()


@pytest.mark.parametrize(("head", "namespace"), [("har_nodes", "/"), ("fusion_node", "/robot1")])
def test_nodes_refuse_a_block_that_would_leave_them_enabled(graph, file_of, head, namespace):
    path = file_of(head, values="enabled: false")
    program = graph.run_nodes("fusion", "--params-file", path, "-r", f"__ns:={namespace}")
    assert program.wait() == 2
    assert f"'{head}' reaches no node" in program.output


def test_disabled_replay_answers_nothing_about_people():
    answers = [one for one in replay(DEMO, parameters={"enabled": False}) if isinstance(one, Activity)]
    assert all(one.state == State.NO_INPUT for one in answers)
    assert len(answers) < 2
