"""Lenses, against OpenCV's own projection."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from har_nodes.perception.geometry import back_project, bearing_rad, depth_from_size
from har_nodes.records import Intrinsics

LENSES = {
    "pinhole": (Intrinsics(500, 505, 320, 240), 35),
    "barrel": (Intrinsics(350, 350, 325, 236, (-0.3, 0.09, 0.001, -0.001, -0.01)), 45),
    "rational": (Intrinsics(400, 400, 320, 240, (0.5, -0.05, 0, 0, 0, 0.8, 0.02, 0)), 42),
    "ideal fisheye": (Intrinsics(229, 229, 320, 240, (0, 0, 0, 0), fisheye=True), 80),
    "fisheye": (Intrinsics(229, 229, 320, 240, (-0.03, 0.02, -0.01, 0.001), fisheye=True), 80),
}


def project(points_m, camera):
    matrix = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]], float)
    function = cv2.fisheye.projectPoints if camera.fisheye else cv2.projectPoints
    distortion = np.array(camera.distortion or (0,) * 4, float)
    return function(points_m[None], np.zeros(3), np.zeros(3), matrix, distortion)[0].reshape(-1, 2)


@pytest.mark.parametrize(("camera", "widest_deg"), LENSES.values(), ids=LENSES)
@given(side=st.floats(-1, 1), range_m=st.floats(2, 6))
def test_upright_person_is_found_where_they_stand(camera, widest_deg, side, range_m):
    angle_rad = math.radians(side * widest_deg)
    place_m = range_m * np.array([-math.sin(angle_rad), 0.05, math.cos(angle_rad)])
    top, center, bottom = project(place_m + np.outer([-0.25, 0, 0.25], [0, 1, 0]), camera)
    assert bearing_rad(center, camera) == pytest.approx(angle_rad, abs=0.003)
    assert back_project(center, place_m[2], camera) == pytest.approx(place_m, abs=0.01 * range_m)
    assert depth_from_size(center, math.dist(top, bottom) / 0.5, camera) == pytest.approx(
        place_m[2], rel=0.02
    )


@pytest.mark.parametrize("camera", [camera for camera, _ in LENSES.values()], ids=LENSES)
def test_no_points_and_points_without_depth_pass_through(camera):
    assert back_project(np.zeros((0, 2)), np.zeros(0), camera).shape == (0, 3)
    points_m = back_project(np.float32([[1, 2], [camera.cx, camera.cy]]), np.array([np.nan, 2]), camera)
    assert np.isnan(points_m[0]).all() and points_m[1] == pytest.approx([0, 0, 2])
