"""Each mistake gets one clear line and a non-zero exit."""

import cv2
import pytest

from har_nodes.cli.main import COMMANDS
from har_nodes.storage import BUNDLED

DEMO = BUNDLED / "demo.jsonl.gz"
FUSION = ("run", "--nodes", "fusion")
QUIET_FFMPEG = pytest.mark.skipif(cv2.__version__ == "4.5.4", reason="this OpenCV cannot silence FFmpeg")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    (tmp_path / "broken.npz").write_bytes((BUNDLED / "starter.npz").read_bytes()[:5000])
    return tmp_path


def assert_one_line(result, words):
    assert result.returncode == 2
    (line,) = result.stderr.splitlines()
    assert words in line


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("replay", "gone.mp4"), "gone.mp4: no such file"),
        pytest.param(("replay", "notes.mp4"), "notes.mp4", marks=QUIET_FFMPEG),
        (("replay", DEMO, "--model", "broken.npz"), "broken.npz: not a model file, or damaged"),
        (("replay", DEMO, "--modle", "x"), "--modle"),
        (("run", "--nodes", "skeletn"), "choose from skeleton"),
        (("repaly",), "repaly"),
    ],
)
def test_mistake_without_ros(har, folder, arguments, words):
    assert_one_line(har(*arguments, cwd=folder), words)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("run", "--source", "gone.mp4"), "gone.mp4: no such file"),
        (("run", "--nodes", "skeleton"), "run `har models download`"),
        ((*FUSION, "--model", "broken.npz"), "broken.npz: not a model file, or damaged"),
        ((*FUSION, "--camera", "turtlebot9"), "choose turtlebot4"),
        ((*FUSION, "--ros-args", "-p", "cpu_budget:=-1"), "cpu_budget: Input should be greater"),
        ((*FUSION, "--ros-args", "-p", "cpu_budgte:=1"), "the nearest is 'cpu_budget'"),
        ((*FUSION, "--ros-args", "-p", "transport:=pigeon"), "'raw' or 'compressed'"),
        ((*FUSION, "--ros-args", "-p", "image_topic:=a//b!"), "not a valid topic name"),
        ((*FUSION, "--ros-args", "--params-file", "gone.yaml"), "gone.yaml"),
    ],
)
def test_mistake_with_ros(har, folder, graph, arguments, words):
    assert_one_line(har(*arguments, cwd=folder), words)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_help_has_an_example(har, name):
    assert "Example" in har(name, "--help").stdout
