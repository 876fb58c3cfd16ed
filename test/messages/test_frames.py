from dataclasses import astuple, replace

import cv2
import numpy as np
import pytest
from bag_writing import compressed_message, image_message, info_message

from har_nodes.messages.camera_info import info_fields, scaled_intrinsics
from har_nodes.messages.cameras import PRESETS, Camera
from har_nodes.messages.frames import FrameAssembler
from har_nodes.records import Header, Intrinsics


def color(stamp_ms, frame_id="rgb"):
    return image_message(Header(stamp_ms * 10**6, frame_id), np.zeros((6, 8, 3), np.uint8))


def depth(stamp_ms, millimeters=2000, frame_id="rgb", shape=(6, 8)):
    return image_message(Header(stamp_ms * 10**6, frame_id), np.full(shape, millimeters, np.uint16), "16UC1")


def test_frame_gets_the_depth_nearest_in_time():
    assembler = FrameAssembler()
    for stamp_ms in (1000, 1033, 1066):
        assembler.add_depth(depth(stamp_ms, stamp_ms))
    assert assembler.assemble(color(1030)).depth_m[0, 0] == pytest.approx(1.033)
    assert assembler.depth_note == ""
    assert assembler.awaits_depth(color(1100)) and not assembler.awaits_depth(color(1066))


@pytest.mark.parametrize(
    ("by_name", "color_frame", "depth_frame", "used"),
    [
        (None, "rgb", "/rgb", True),
        (None, "rgb", "depth", False),
        (None, "0", "0", False),
        (None, "", "", False),
        (True, "rgb", "aligned", True),
        (False, "rgb", "rgb", False),
    ],
)
def test_unaligned_depth_is_never_used(by_name, color_frame, depth_frame, used):
    assembler = FrameAssembler(
        Camera("", {True: "depth_registered/image", False: "depth/image_rect_raw", None: ""}[by_name])
    )
    assembler.add_depth(depth(5, frame_id=depth_frame))
    assert (assembler.assemble(color(5, color_frame)).depth_m is not None) == used
    assert ("not aligned" in assembler.depth_note) != used


@pytest.mark.parametrize(
    ("message", "note"),
    [
        (depth(5, shape=(8, 8)), "differ in shape"),
        (depth(3005), "stamped 3.0 s from"),
        (replace(depth(5), height=7), "truncated"),
        (replace(depth(5), encoding="8UC1"), "'8UC1' as depth"),
    ],
)
def test_bad_depth_costs_only_the_depth(message, note):
    assembler = FrameAssembler()
    assembler.add_depth(message)
    assert assembler.assemble(color(5)).depth_m is None
    assert note in assembler.depth_note


@pytest.mark.parametrize("period_ms", [33, 0], ids=["good stamps", "zero stamps"])
def test_depth_that_stops_is_dropped_and_taken_up_again(period_ms):
    assembler = FrameAssembler()
    assembler.add_depth(depth(0))
    frames = [assembler.assemble(color(index * period_ms)) for index in range(12)]
    assert frames[0].depth_m is not None and frames[-1].depth_m is None
    assert "stopped" in assembler.depth_note and not assembler.awaits_depth(color(500))
    assembler.add_depth(depth(12 * period_ms, 3000))
    assert assembler.assemble(color(12 * period_ms)).depth_m[0, 0] == pytest.approx(3)


@pytest.mark.parametrize(
    ("size", "roi", "expected"),
    [
        ((1280, 720), (0, 0, 0, 0), (900, 910, 650, 350)),
        ((640, 360), (0, 0, 0, 0), (450, 455, 325, 175)),
        ((360, 360), (0, 0, 0, 0), (450, 455, 185, 175)),
        ((200, 100), (600, 300, 200, 400), (450, 455, 25, 25)),
    ],
    ids=["same", "half", "square crop", "binned region"],
)
def test_intrinsics_follow_the_image(size, roi, expected):
    info = info_message(Header(), Intrinsics(900, 910, 650, 350), 1280, 720, roi)
    assert astuple(scaled_intrinsics(info, *size))[:4] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("camera", "size"),
    [
        (Intrinsics(262, 262, 160, 120), (640, 480)),
        (Intrinsics(900, 900, 640, 360), (640, 360)),
        (Intrinsics(3.04, 3.04, 320, 240), (640, 480)),
    ],
)
def test_intrinsics_of_another_size_than_they_state_are_not_used(camera, size):
    assembler = FrameAssembler()
    assembler.add_info(info_message(Header(), camera, *size))
    assert assembler.assemble(color(0)).intrinsics is None
    assert f"does not fit its size, {size[0]}x{size[1]}" in assembler.info_note


@pytest.mark.parametrize(
    "lens", [((), False), ((-0.3, 0.1, 0, 0, 0), False), ((0.1,) * 8, False), ((0.0,) * 4, True)]
)
def test_lens_survives_a_message_and_a_rectified_image_has_none(lens):
    camera = Intrinsics(300, 310, 330, 250, *lens)
    info = replace(info_message(Header(), Intrinsics(200, 200, 320, 240), 640, 480), **info_fields(camera))
    assert scaled_intrinsics(info, 640, 480, Camera("eye/image_raw").rectified) == camera
    rectified = Camera("eye/image_rect_color/compressed").rectified
    assert scaled_intrinsics(info, 640, 480, rectified) == Intrinsics(200, 200, 320, 240)


@pytest.mark.parametrize(
    ("stamped", "optical"),
    [
        ("camera_rgb_frame", "camera_rgb_optical_frame"),
        ("tb3/camera_color_frame", "tb3/camera_color_optical_frame"),
        ("turtlebot4/oakd_rgb_camera_frame/rgbd_camera", "oakd_rgb_camera_optical_frame"),
        ("oakd_rgb_camera_optical_frame", "oakd_rgb_camera_optical_frame"),
        ("camera", "camera"),
    ],
)
def test_frame_is_named_for_the_optical_axes_and_keeps_its_depth(stamped, optical):
    assembler, header = FrameAssembler(), Header(1, stamped)
    assembler.add_depth(image_message(header, np.full((6, 8), 2000, np.uint16), "16UC1"))
    frame = assembler.assemble(image_message(header, np.zeros((6, 8, 3), np.uint8)))
    assert (frame.header.frame_id, frame.depth_m[0, 0]) == (optical, 2)


def test_real_turtlebot4_does_not_miss_the_simulators_depth():
    assembler = FrameAssembler(PRESETS["turtlebot4"])
    assert (assembler.assemble(color(0)).depth_m, assembler.depth_note) == (None, "")


@pytest.mark.parametrize("value", [0, np.nan])
def test_uncalibrated_camera_has_no_intrinsics(value):
    assert scaled_intrinsics(info_message(Header(), Intrinsics(*[value] * 4), 8, 6), 8, 6) is None


@pytest.mark.parametrize(
    ("name", "torso"),
    [("cv2_00_color.jpg", (0.45, 0.6, 0.55, 0.8)), ("freiburg_color.png", (0.3, 0.4, 0.7, 0.6))],
)
def test_real_people_are_as_far_away_in_every_form_of_depth(data, name, torso):
    header = Header(1, "rgb")
    picture = image_message(header, cv2.imread(str(data / "rgbd_people" / name)))
    depth_mm = cv2.imread(str(data / "rgbd_people" / f"{name[:-9]}depth.png"), cv2.IMREAD_UNCHANGED)
    holes = np.random.default_rng(0).random(depth_mm.shape) < 0.3

    def range_m(depth_m):
        left, top, right, bottom = (np.array(torso) * (depth_m.shape[::-1] * 2)).astype(int)
        return np.nanmedian(depth_m[top:bottom, left:right])

    for message in (
        image_message(header, depth_mm, "16UC1"),
        image_message(header, np.where(holes, np.nan, depth_mm / 1000).astype(np.float32), "32FC1"),
        image_message(header, depth_mm[::2, ::2], "16UC1"),
        compressed_message(header, depth_mm, "16UC1; compressedDepth png", bytes(12)),
    ):
        assembler = FrameAssembler()
        assembler.add_depth(message)
        expected_m = range_m(np.where(depth_mm, depth_mm / 1000, np.nan))
        assert range_m(assembler.assemble(picture).depth_m) == pytest.approx(expected_m, rel=0.01)
