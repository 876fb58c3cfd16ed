import math
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest

from har_nodes.records import Frame, Header, Intrinsics, PositionSource

CAMERA = Intrinsics(500, 500, 240, 320)


def at(stamp_s, image, **others):
    return Frame(Header(round(stamp_s * 1e9), "camera"), image, **others)


def left_to_right(skeletons):
    return sorted(
        (person for person in skeletons.skeletons if person.confidence > 0.6), key=lambda p: p.box_px[0]
    )


def test_without_depth_everyone_has_a_bearing_and_a_rough_range(finder, person_photo):
    people = left_to_right(finder.update(at(0, person_photo)))
    assert len(people) == 3
    assert people[0].bearing_rad > 0 > people[-1].bearing_rad
    for person in people:
        assert person.position_source == PositionSource.BODY_SIZE
        assert 1.5 < person.position_m[2] < 4
        assert person.joints_m.size == 0
        assert math.atan2(-person.position_m[0], person.position_m[2]) == pytest.approx(person.bearing_rad)


def test_joints_ignore_holes_and_the_wall_behind_thin_limbs(finder, person_photo):
    person = left_to_right(finder.update(at(0, person_photo)))[0]
    depth_m = np.full((640, 480), 6.0, np.float32)
    for x, y in person.joints_px.astype(int).tolist():
        depth_m[y - 12 : y + 12, x - 1 : x + 4] = 2.5
    for x, y in person.joints_px[[5, 6, 11, 12]].astype(int).tolist():
        depth_m[y - 12 : y + 12, x - 12 : x + 12] = 2.5
    depth_m[np.random.default_rng(0).random(depth_m.shape) < 0.4] = np.nan

    person = left_to_right(finder.update(at(0.03, person_photo, depth_m=depth_m, intrinsics=CAMERA)))[0]

    seen = person.joint_confidences >= 0.5
    assert person.position_source == PositionSource.DEPTH
    np.testing.assert_allclose(person.joints_m[seen, 2], 2.5)
    np.testing.assert_allclose(person.joints_m[seen, 0], (person.joints_px[seen, 0] - 240) / 200, atol=1e-4)
    assert np.isnan(person.joints_m[~seen]).all()


def test_depth_that_is_all_holes_falls_back_to_body_size(finder, person_photo):
    frame = at(0, person_photo, depth_m=np.full((64, 48), np.nan, np.float32), intrinsics=CAMERA)
    assert {person.position_source for person in left_to_right(finder.update(frame))} == {
        PositionSource.BODY_SIZE
    }


def test_joints_follow_the_image_between_two_runs_of_the_network(finder, person_photo):
    before = left_to_right(finder.update(at(0, person_photo)))[0]
    after = left_to_right(finder.update(at(1 / 30, np.roll(person_photo, 6, axis=1))))[0]
    assert after.id == before.id
    assert after.confidence == before.confidence
    np.testing.assert_allclose(np.median(after.joints_px - before.joints_px, axis=0), [6, 0], atol=0.5)


def test_motionless_people_keep_their_ids(finder, person_photo):
    ids = [{p.id for p in finder.update(at(t, person_photo)).skeletons} for t in np.arange(0, 20, 0.4)]
    assert all(earlier <= later for earlier, later in pairwise(ids))
    assert 3 <= len(ids[0]) <= len(ids[-1]) <= 4  # The photo's edge leaves a sliver of the fourth.


def test_person_who_enters_a_still_room_is_found_within_a_tenth_of_a_second(finder, person_photo):
    empty = cv2.blur(person_photo, (151, 151))
    found = [len(finder.update(at(n / 30, empty if n < 40 else person_photo)).skeletons) for n in range(44)]
    assert not any(found[:40])
    assert found[43] >= 3


def test_new_resolution_starts_afresh(finder, person_photo):
    finder.update(at(0, person_photo))
    smaller = finder.update(at(0.03, cv2.resize(person_photo, (240, 320))))
    assert smaller.image_width == 240
    assert len(left_to_right(smaller)) == 3
    assert max(person.box_px[2] for person in smaller.skeletons) <= 240


@pytest.mark.parametrize("view", ["00", "12", "25", "50", "75"])
def test_real_depth_at_any_resolution_agrees_with_body_size(finder, data, view):
    image = cv2.imread(str(data / "rgbd_people" / f"cv2_{view}_color.jpg"))
    depth_mm = cv2.imread(str(data / "rgbd_people" / f"cv2_{view}_depth.png"), cv2.IMREAD_UNCHANGED)
    depth_m = np.where(depth_mm > 0, depth_mm / 1000, np.nan).astype(np.float32)
    frame = at(0, image, depth_m=depth_m, intrinsics=Intrinsics(525, 525, 320, 240))

    full, halved, rough = (
        finder.update(replace(frame, depth_m=depth)).skeletons[0].position_m[2]
        for depth in (depth_m, depth_m[::2, ::2], None)
    )

    assert 0.7 < full < 1.3
    assert halved == pytest.approx(full, abs=0.02)
    assert rough == pytest.approx(full, rel=0.35)
