from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from scenes.stick_people import changed, figure, frame, held, perform, pose_m, showing
from scipy.spatial.transform import Rotation

from har_nodes.body import other_side
from har_nodes.classifier.features.layout import default_features
from har_nodes.classifier.features.tracks import FeatureTrack, FrameContext
from har_nodes.recordings.clips import Clip
from har_nodes.records import COCO_JOINTS, DetectedObject, Header, Objects
from har_nodes.training.rows import choose_features, clip_rows, contexts

FLAT = default_features(COCO_JOINTS, False, ("cup", "book"))
DEEP = default_features(COCO_JOINTS, True)
TWINS = [COCO_JOINTS.index(other_side(name)) for name in COCO_JOINTS]
WAVING = perform("waving")
TURN = Rotation.from_euler("y", 130, degrees=True).as_matrix()


def rows(features, records):
    return clip_rows(features, Clip("", "", records)).x


def group(features, x, name):
    names = np.repeat([one.name for one in features.groups], [one.size for one in features.groups])
    return x[..., names == name]


@pytest.mark.parametrize(
    ("features", "change"),
    [
        pytest.param(FLAT, {"joints_px": lambda px: px * 0.4 + 90}, id="smaller and elsewhere"),
        pytest.param(FLAT, {"joints_px": lambda px: px[TWINS] * [-1, 1]}, id="left-handed in pixels"),
        pytest.param(FLAT, {"joints_m": lambda m: m[:0]}, id="depth stops"),
        pytest.param(DEEP, {"joints_m": lambda m: m[TWINS] * [-1, 1, 1]}, id="left-handed in meters"),
        pytest.param(DEEP, {"joints_m": lambda m: m @ TURN * 0.7}, id="a child who faces away"),
    ],
)
def test_the_same_activity_gives_the_same_features(features, change):
    expected = rows(features, WAVING)
    assert np.abs(expected - rows(features, perform("calling"))).max() > 1
    np.testing.assert_allclose(rows(features, changed(WAVING, **change)), expected, atol=2e-3)


def test_a_pan_and_a_zoom_are_no_motion():
    steps = iter(range(len(WAVING)))
    moving = changed(WAVING, joints_px=lambda px: (px + 30 * (step := next(steps))) * (1 + step / 20))
    np.testing.assert_allclose(rows(FLAT, moving), rows(FLAT, WAVING), atol=2e-3)


@pytest.mark.parametrize("rate_hz", [2, 5, 15])
def test_motion_looks_alike_at_any_frame_rate(rate_hz):
    def mean(activity, rate_hz):
        return rows(FLAT, perform(activity, duration_s=10, rate_hz=rate_hz))[2 * rate_hz :].mean(axis=0)

    full = mean("waving", 30)
    assert np.linalg.norm(mean("waving", rate_hz) - full) < 0.4 * np.linalg.norm(mean("pointing", 30) - full)


def test_a_photo_equals_a_person_who_holds_still():
    person = figure(pose_m("calling"))
    video = rows(FLAT, [frame(index / 10, person) for index in range(30)])
    np.testing.assert_allclose(video[-1], rows(FLAT, [frame(0, person)])[0], atol=1e-3)


@pytest.mark.parametrize("value", [0.0, 5000.0, np.nan, np.inf])
def test_the_coordinates_of_an_unseen_joint_do_not_matter(value):
    cropped = showing(WAVING, "nose", "shoulder", "elbow", "wrist", "hip")
    seen = cropped[0].skeletons[0].joint_confidences[:, None] > 0
    filled = changed(cropped, joints_px=lambda px: np.where(seen, px, value))
    np.testing.assert_array_equal(rows(FLAT, filled), rows(FLAT, cropped))


def test_frame_by_frame_equals_a_whole_recording():
    clip = Clip("", "", perform("waving", duration_s=55, holding="cup"))
    track = FeatureTrack(FLAT)
    live = np.concatenate([track.update([context])[0] for context in contexts(clip)])
    np.testing.assert_allclose(live, clip_rows(FLAT, clip).x, atol=1e-4)


def test_an_object_counts_for_the_person_who_holds_it():
    both = frame(0, figure(pose_m("calling"), 1, 300), figure(pose_m("resting"), 2, 400))
    holder, bystander = (
        group(
            FLAT, FeatureTrack(FLAT).update([FrameContext(both, person, held(both, "cup"))])[0], "cup"
        ).max()
        for person in both.skeletons
    )
    assert holder > 0.8
    assert bystander < 0.02


def test_an_object_across_the_room_does_not_count():
    far = Objects(Header(), (DetectedObject("cup", 0.9, np.array([900, 100, 920, 120])),))
    assert group(FLAT, rows(FLAT, [far, *WAVING]), "cup").max() < 0.01


def test_objects_expire_when_their_detector_stops():
    records = perform("calling", duration_s=7)
    in_hand = group(FLAT, rows(FLAT, [held(records[0], "cup"), *records]), "cup")[:, 2]
    assert in_hand[25] > 0.8
    assert in_hand[-1] < 0.01


def test_appearance_from_another_network_counts_as_the_training_mean():
    def photo(value, network):
        (skeletons,) = changed(WAVING[:1], appearance=lambda _: np.full(4, value, np.float32))
        scores = Objects(Header(), (), ("cup", "dog"), np.full(2, value / 10, np.float32))
        return [scores, replace(skeletons, network=network)]

    features = choose_features([Clip("", "", photo(value, "ours")) for value in (1, 3)])
    assert group(features, rows(features, photo(5, "ours")), "appearance").tolist() == [[3] * 4]
    assert not group(features, rows(features, photo(5, "theirs")), "appearance").any()
    assert not features.scene


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["default", "paper"])
@given(arrays(np.float32, (17, 5)), arrays(np.float32, 17), arrays(np.float32, 5))
def test_any_numbers_give_finite_features_and_leave_no_trace(kind, points, confidences, thing):
    features = choose_features([Clip("", "", WAVING[:1])], kind, ["cup"])
    person = replace(WAVING[0].skeletons[0], joints_px=points[:, :2], joints_m=points[:, 2:])
    broken = frame(0, replace(person, joint_confidences=confidences))
    objects = Objects(Header(), (DetectedObject("cup", float(thing[0]), thing[1:], thing[2:]),))
    assert np.isfinite(rows(features, [objects, broken, *WAVING[1:4]])).all()
