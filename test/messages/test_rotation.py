import cv2
import numpy as np
import pytest

from har_nodes.errors import HarError
from har_nodes.fusion.pipeline import Pipeline, replay
from har_nodes.messages.rotation import CLOCKWISE_TURNS, upright
from har_nodes.perception import geometry
from har_nodes.records import Activity, Frame, Header, Intrinsics

LENS = (-0.2, 0.05, 0.01, -0.02, 0.0, 0.0, 0.0, 0.0, 0.01, -0.02, 0.015, 0.005, 0.02, -0.01)


@pytest.mark.parametrize("fisheye", [False, True])
@pytest.mark.parametrize("rotation_deg", CLOCKWISE_TURNS)
def test_each_pixel_keeps_its_ray_and_its_depth(rotation_deg, fisheye):
    image, depth_m = np.zeros((48, 64, 3), np.uint8), np.zeros((48, 64), np.float32)
    image[7, 50], depth_m[7, 50] = 255, 2.0
    camera = Intrinsics(60, 66, 30.5, 25, LENS[:4] if fisheye else LENS, fisheye)
    x, y, z = geometry.back_project(np.array([50.0, 7.0]), 2.0, camera)
    for _ in range(rotation_deg // 90):
        x, y = -y, x

    turned = upright(Frame(Header(), image, depth_m, camera), rotation_deg)

    ((row, column),) = np.argwhere(turned.image_bgr[..., 0])
    seen_m = geometry.back_project(np.array([column, row]), turned.depth_m[row, column], turned.intrinsics)
    np.testing.assert_allclose(seen_m, [x, y, z], atol=2e-3)


def test_field_of_view_stays_that_of_the_sensors_rows():
    frame = Frame(Header(), np.zeros((48, 64, 3), np.uint8))
    assert geometry.camera_of(upright(frame, 90), 60).fx == geometry.camera_of(frame, 60).fx


@pytest.mark.parametrize("rotation_deg", CLOCKWISE_TURNS)
def test_turned_camera_gives_the_upright_answer_in_a_frame_of_its_own(weights, person_photo, rotation_deg):
    def answer(frame, **parameters):
        parameters.update(nodes="skeleton,fusion", runtime="onnxruntime")
        records = Pipeline(weights=weights, parameters=parameters).update(frame)
        return next(one for one in records if isinstance(one, Activity))

    frame = Frame(Header(1, "camera"), person_photo, intrinsics=Intrinsics(500, 510, 230, 330))
    mounted = upright(frame, 360 - rotation_deg, "camera")
    expected, got = answer(frame), answer(mounted, rotation_deg=rotation_deg)
    assert (got.posture, got.bearing_rad, got.position) == (
        expected.posture,
        expected.bearing_rad,
        expected.position,
    )
    assert got.position.z > 1
    assert got.header.frame_id == "camera_upright"


@pytest.mark.parametrize(
    ("parameters", "frame_id"),
    [
        ({"optical_frame": "eye", "rotation_deg": 180}, "eye"),
        ({"optical_frame": "eye"}, "eye"),
        ({"camera": "turtlebot3"}, "camera_rgb_optical_frame"),
    ],
)
def test_replay_names_the_frame_as_the_nodes_do(tmp_path, person_photo, parameters, frame_id):
    video = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 10, (480, 640))
    video.write(person_photo)
    video.release()
    (frame,) = replay(tmp_path / "a.avi", parameters={"nodes": "fusion", **parameters})
    assert frame.header.frame_id == frame_id


@pytest.mark.parametrize("value", [45, -90, 360, "up"])
def test_other_angles_are_refused(value):
    with pytest.raises(HarError, match="rotation_deg"):
        Pipeline(parameters={"rotation_deg": value})
