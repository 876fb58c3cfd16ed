import sys

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from scenes.tilted_counter import CORNERS_MM, GRID_MM, Camera

from har_nodes.cli.calibrate import command, parse_size
from har_nodes.counter.calibration.calibration import Calibration
from har_nodes.errors import HarError

CAMERA = Camera()
CORNERS = ("--corners", *(f"{x:.0f},{y:.0f}" for x, y in CAMERA.to_px(CORNERS_MM)))
SIZE = ("--size", "1200x600")


def calibrate(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False).output


def worst_error_mm():
    positions_mm = Calibration.load().to_mm(CAMERA.to_px(GRID_MM), CAMERA.size)
    return np.linalg.norm(positions_mm - GRID_MM, axis=1).max()


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    path = tmp_path_factory.mktemp("photos") / "empty.jpg"
    cv2.imwrite(str(path), CAMERA.frame().image_bgr)
    return path


def test_pattern_in_a_video_calibrates_and_a_bump_is_noticed(tmp_path, har, har_home, empty):
    video = cv2.VideoWriter(str(tmp_path / "v.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 5, CAMERA.size)
    for image in [np.zeros((480, 640, 3), np.uint8)] * 2 + [CAMERA.frame([(0, 0, 0)]).image_bgr] * 7:
        video.write(image)
    video.release()
    assert "Counter 1200 x 600 mm, error" in calibrate(*SIZE, "--source", tmp_path / "v.avi")
    assert worst_error_mm() < 5
    assert [file.name for file in har_home.iterdir()] == ["calibration.npz"]
    assert "is in its calibrated pose" in calibrate("--check", "--source", empty)
    cv2.imwrite(str(tmp_path / "bumped.png"), Camera(turn_deg=11).frame().image_bgr)
    assert har("calibrate", "--check", "--source", tmp_path / "bumped.png").returncode == 1


def test_corners_are_read_off_a_snapshot_and_shown_on_another(tmp_path, empty):
    calibrate("--snapshot", tmp_path / "ruler.png", "--source", empty)
    assert cv2.imread(str(tmp_path / "ruler.png")).shape == (480, 640, 3)
    calibrate(*SIZE, *CORNERS, "--source", empty, "--snapshot", tmp_path / "outline.png")
    assert worst_error_mm() < 5
    x, y = CAMERA.to_px([(600, 0)])[0].round().astype(int)
    near_edge = cv2.imread(str(tmp_path / "outline.png"))[y - 2 : y + 3, x].astype(int)
    assert (near_edge[:, 1] - near_edge[:, 2]).max() > 100


@pytest.mark.parametrize("text", ["1200x600", " 1200 X 600 MM", "120×60cm", "1.2m x 60cm", "1200,600"])
def test_size_is_read_however_it_is_typed(text):
    assert parse_size(text) == pytest.approx((1200, 600))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (CORNERS, "counter's size"),
        (("--size", "120x60"), "add the unit"),
        (("--size", "1,2x0,6m"), "width and depth"),
        ((*SIZE, *CORNERS[:-1], "nan,3"), "X,Y in pixels"),
        ((*SIZE, "--corners", "700,900", "900,900", "900,700", "700,700"), "outside the picture"),
        ((*SIZE, "--corners", "10,20", "20,20", "20,10", "10,10"), "nothing was stored"),
        (SIZE, "no pattern in view"),
        (("--pattern", "sheet.doc"), "must end in"),
        (("--check",), "no calibration yet"),
    ],
)
def test_mistake_is_named_and_stores_nothing(empty, arguments, message):
    with pytest.raises(HarError, match=message):
        calibrate(*arguments, "--source", empty)
    assert Calibration.load() is None


def test_pattern_without_matplotlib_names_the_package(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(HarError, match="the pattern needs matplotlib"):
        calibrate("--pattern", tmp_path / "sheet.pdf")


@pytest.mark.parametrize("option", ["--snapshot", "--calibration"])
def test_users_photo_is_not_overwritten(empty, option):
    before = empty.read_bytes()
    with pytest.raises(HarError, match=r"empty\.jpg"):
        calibrate(*SIZE, *CORNERS, "--source", empty, option, empty)
    assert empty.read_bytes() == before


def test_corners_of_a_photo_that_would_be_reduced_are_refused(tmp_path):
    cv2.imwrite(str(tmp_path / "huge.png"), np.zeros((400, 5000), np.uint8))
    with pytest.raises(HarError, match="reduced when read"):
        calibrate(*SIZE, *CORNERS, "--source", tmp_path / "huge.png")
