from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scenes.actors import standing

from har_nodes.research.posture.stances import restaged
from har_nodes.research.posture.virtual_camera import VirtualCamera

SEEDS = st.integers(0, 10_000)


@given(SEEDS)
def test_any_camera_is_a_robots_and_reports_only_what_is_in_its_image(seed):
    rng = np.random.default_rng(seed)
    joints_m = restaged(standing(duration_s=2), rng).joints_m(rng)
    camera = VirtualCamera.random(joints_m, rng)
    frames = camera.film(joints_m, rng)
    assert 0.2 <= camera.position_m[1] <= 1.5
    assert 4 <= len(frames) <= 60
    assert (np.diff([frame.header.stamp_ns for frame in frames]) > 0).all()
    for person in (person for frame in frames for person in frame.skeletons):
        seen_px = person.joints_px[person.joint_confidences >= 0.5]
        assert ((seen_px > 0) & (seen_px < camera.image_size)).all()


def test_someone_who_faces_the_camera_is_upright_with_the_left_hand_on_the_right():
    rng = np.random.default_rng(0)
    joints_m = standing().joints_m(rng)
    views = (replace(VirtualCamera.random(joints_m, rng, azimuth), focal_px=80) for azimuth in (0, np.pi))
    front, back = ([frame.skeletons[0] for frame in view.film(joints_m, rng)] for view in views)
    x_px, y_px = np.mean([person.joints_px for person in front], axis=0).T
    assert y_px[0] < y_px[5] < y_px[11] < y_px[15]
    assert x_px[9] > x_px[10]
    noses = [np.mean([person.joint_confidences[0] for person in view]) for view in (front, back)]
    assert noses[0] > 0.5 > noses[1]


@given(SEEDS)
def test_a_scripted_body_has_the_posture_that_it_is_labelled_with(seed):
    rng = np.random.default_rng(seed)
    body = restaged(standing(duration_s=1), rng)
    joints_m, posture = body.joints_m(rng), body.postures[0]
    shoulders_m, hips_m, knees_m = (joints_m[15, pair, 1].mean() for pair in ([5, 6], [11, 12], [13, 14]))
    travel_m = np.linalg.norm((body.path_m[-1] - body.path_m[0])[::2])
    assert joints_m[:, 11:, 1].min() > -0.05
    assert (travel_m > 0.1) == (posture == "walking")
    if posture == "lying":
        assert abs(shoulders_m - hips_m) < 0.35
    elif posture == "bending":
        assert shoulders_m - hips_m < 0.5
    else:
        assert (hips_m - knees_m > 0.27) == (posture != "sitting")
