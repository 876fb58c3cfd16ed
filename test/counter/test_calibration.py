import re
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes.tilted_counter import CORNERS_MM, GRID_MM, SIZE_MM, Camera

from har_nodes import storage
from har_nodes.counter.calibration.calibration import Calibration
from har_nodes.counter.calibration.pattern import PAPERS_MM, find_sheets, write_pattern
from har_nodes.counter.calibration.stills import first_still
from har_nodes.errors import HarError
from har_nodes.records import Frame, Header

ONE_SHEET = ((0, 0, 0),)
TWO_SHEETS = ((880, 370, 4), (0, 0, 0))
BLANK = Frame(Header(), np.full((480, 640, 3), 128, np.uint8))


def worst_error_mm(calibration, camera):
    return np.linalg.norm(calibration.to_mm(camera.to_px(GRID_MM), camera.size) - GRID_MM, axis=1).max()


@pytest.fixture(scope="module")
def calibration():
    frame = Camera().frame(ONE_SHEET)
    return Calibration.from_sheets(frame, find_sheets(frame.image_bgr), SIZE_MM)


@pytest.mark.parametrize(
    ("camera", "sheets"),
    [
        (Camera(tilt_deg=55, turn_deg=-20, seed=2), ONE_SHEET),
        (Camera(turn_deg=85, distance_mm=1900, seed=4), ONE_SHEET),
        (Camera(turn_deg=170, seed=3), TWO_SHEETS),
        (Camera(barrel=-0.1), TWO_SHEETS),
    ],
    ids=["steep", "from the end", "from behind", "through a barrel lens"],
)
def test_pattern_gives_every_position_within_5_mm(camera, sheets):
    frame = camera.frame(sheets)
    sheets_px = find_sheets(frame.image_bgr)
    calibration = Calibration.from_sheets(frame, sheets_px, SIZE_MM)
    print(f"worst {worst_error_mm(calibration, camera):.1f} mm, reported {calibration.error_mm:.1f} mm")
    assert len(sheets_px) == len(sheets)
    assert worst_error_mm(calibration, camera) < 5
    outline_mm = calibration.to_mm(calibration.area_px(camera.size), camera.size)
    assert cv2.contourArea(outline_mm.astype(np.float32)) == pytest.approx(np.prod(SIZE_MM), rel=0.01)


@given(st.floats(0, 55), st.floats(-180, 180), st.floats(700, 2500))
def test_exact_corners_give_exact_positions_from_any_pose(tilt_deg, turn_deg, distance_mm):
    camera = Camera(tilt_deg, turn_deg, distance_mm, width_px=320)
    frame = Frame(Header(), BLANK.image_bgr[:240, :320])
    calibration = Calibration.from_corners(frame, camera.to_px(CORNERS_MM), SIZE_MM)
    assert worst_error_mm(calibration, camera) < 0.01
    assert (np.abs(calibration.area_px(camera.size) - (159.5, 119.5)) <= (160.001, 120.001)).all()


def test_stated_error_is_what_corners_read_to_a_pixel_cause():
    camera, random = Camera(), np.random.default_rng(0)
    exact_px = camera.to_px(CORNERS_MM)
    fits = [cv2.findHomography(exact_px + random.normal(0, 1, (4, 2)), CORNERS_MM)[0] for _ in range(500)]
    offsets_mm = [cv2.perspectiveTransform(exact_px[None], fit)[0] - CORNERS_MM for fit in fits]
    expected_mm = np.sqrt(np.square(offsets_mm).sum(axis=2).mean(axis=0).max())
    assert Calibration.from_corners(BLANK, exact_px, SIZE_MM).error_mm == pytest.approx(expected_mm, rel=0.1)


@pytest.mark.parametrize(
    "order", [(3, 2, 1, 0), (0, 1, 3, 2), (0, 0, 2, 3)], ids=["mirrored", "crossed", "twice"]
)
def test_corners_out_of_order_are_refused(order):
    with pytest.raises(HarError, match="lower left, lower right"):
        Calibration.from_corners(BLANK, Camera().to_px(CORNERS_MM)[list(order)], SIZE_MM)


def test_counter_that_reaches_behind_the_camera_is_clipped_to_the_picture(calibration):
    long = replace(calibration, size_mm=(20_000.0, 20_000.0))
    area = long.area_px((640, 480)).astype(np.float32)
    inside, outside = Camera().to_px([(1300, 700), (300, -100)]).tolist()
    assert cv2.pointPolygonTest(area, inside, False) > 0 > cv2.pointPolygonTest(area, outside, False)


def test_stored_calibration_serves_another_resolution(calibration, har_home):
    assert Calibration.load(None) is None
    calibration.save(har_home / "calibration.npz")
    stored, camera = Calibration.load(None), Camera(width_px=320)
    assert worst_error_mm(stored, camera) < 8
    assert stored.holds(camera.frame())
    assert not stored.holds(Frame(Header(), Camera().frame().image_bgr[60:420]))


def test_file_holds_too_few_numbers_for_a_picture(calibration, tmp_path):
    calibration.save(tmp_path / "c.npz")
    facts, arrays = storage.load_arrays(tmp_path / "c.npz", "calibration", 1)
    assert sum(array.size for array in arrays.values()) < 400
    storage.save_arrays(tmp_path / "c.npz", "calibration", 1, facts, arrays | {"mm_to_px": np.zeros((3, 3))})
    with pytest.raises(HarError, match="damaged"):
        Calibration.load(tmp_path / "c.npz")


def test_pose_holds_in_the_evening_with_a_cook_and_a_stocked_counter(calibration):
    image = Camera().frame().image_bgr
    for x in range(130, 520, 70):
        cv2.rectangle(image, (x, 150), (x + 35, 270), (x // 3, 200, 40), cv2.FILLED)
    cv2.ellipse(image, (330, 400), (130, 250), 0, 0, 360, (60, 50, 120), cv2.FILLED)
    evening = (image / 255) ** 1.4 * (70, 100, 130) * np.linspace(1, 0.5, 640)[:, None]
    noisy = evening + np.random.default_rng(0).normal(0, 3, image.shape)
    assert calibration.holds(Frame(Header(), noisy.clip(0, 255).astype(np.uint8)))


@pytest.mark.parametrize(
    "change",
    [
        {"target_mm": (615, 280)},
        {"target_mm": (900, 280)},
        {"target_mm": (600, 300)},
        {"turn_deg": 10},
        {"distance_mm": 1560},
        {"tilt_deg": 45},
    ],
    ids=str,
)
def test_pose_does_not_hold_once_the_camera_has_moved(calibration, change):
    assert not calibration.holds(Camera(**change).frame())


def test_pose_does_not_hold_for_a_covered_lens(calibration):
    assert not calibration.holds(BLANK)


def test_pose_holds_through_real_footage_and_not_after_a_nudge(data):
    for clip in sorted(data.glob("home_video/s*.mp4")):
        video = cv2.VideoCapture(str(clip))
        first = video.read()[1]
        video.set(cv2.CAP_PROP_POS_FRAMES, video.get(cv2.CAP_PROP_FRAME_COUNT) // 2)
        later = video.read()[1]
        corners_px = np.array([[0.3, 0.9], [0.7, 0.9], [0.6, 0.6], [0.4, 0.6]]) * first.shape[1::-1]
        calibration = Calibration.from_corners(Frame(Header(), first), corners_px, SIZE_MM)
        nudged = np.roll(later, first.shape[1] // 150, axis=1)
        assert [calibration.holds(Frame(Header(), x)) for x in (later, nudged)] == [True, False], clip.name


def test_passer_by_is_not_in_the_still():
    images = [BLANK.image_bgr * np.uint8(not 4 <= index < 8) for index in range(30)]
    still = first_still(Frame(Header(index * 10**8), image) for index, image in enumerate(images))
    assert (still.image_bgr == 128).all()


@pytest.mark.parametrize("paper", PAPERS_MM)
def test_pattern_is_true_to_scale(tmp_path, paper):
    pytest.importorskip("matplotlib", reason="drawing the pattern needs the `plots` extra")
    write_pattern(tmp_path / "p.pdf", paper)
    box_pt = re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+)", (tmp_path / "p.pdf").read_bytes()).groups()
    assert [float(side) / 72 * 25.4 for side in box_pt] == pytest.approx(PAPERS_MM[paper], abs=0.01)
    write_pattern(tmp_path / "p.png", paper)
    rows, columns = np.nonzero(cv2.imread(str(tmp_path / "p.png"), cv2.IMREAD_GRAYSCALE)[::-1] < 30)
    assert np.array([columns.min(), columns.max() + 1, rows.min(), rows.max() + 1]) / 10 == pytest.approx(
        [18, 261, 26, 188], abs=0.1
    )
