import numpy as np
import pytest

from har_nodes.perception.holding import Holder
from har_nodes.perception.tracking import PoseDetection, Tracker

ROOM = np.random.default_rng(0).integers(120, 200, (24, 32, 3), np.uint8).repeat(10, 0).repeat(10, 1)
STANDING, LYING = (140, 40, 180, 200), (100, 180, 240, 215)


class Scene:
    """A dark block in a bright room, which the pose network reports only when told to."""

    def __init__(self):
        self.tracker, self.holder, self.stamp_s = Tracker(), Holder(), 0.0

    def show(self, box, seconds=0.1, detected=(), room=ROOM, step_s=0.1):
        image = room.copy()
        if box:
            image[box[1] : box[3], max(box[0], 0) : box[2]] = 30
        for _ in range(round(seconds / step_s)):
            self.stamp_s += step_s
            before = self.tracker.in_view
            self.tracker.update([detection(*one) for one in detected], self.stamp_s, 0.4)
            tracks = {track.id: track for track in before + self.tracker.in_view}
            self.holder.update(list(tracks.values()), image, 1.0, self.stamp_s)
        return {track.id: track.now for track in self.tracker.in_view}

    def walk_in(self):
        for left in range(40, 141, 10):
            self.show(box := (left, 40, left + 40, 200), detected=[box])
        return self

    def fall(self):
        self.walk_in().show((120, 120, 200, 210))
        return self.show(LYING, 1)


def detection(left, top, right, bottom, confidence=0.9):
    points = np.column_stack([np.linspace((left, top), (right, bottom), 17), np.ones(17)]).astype(np.float32)
    box_px = np.array([left, top, right, bottom], np.float32)
    return PoseDetection(confidence, box_px, points, 90.0, np.eye(64)[0], np.zeros(3))


def test_someone_who_is_lost_in_a_fall_is_kept_where_they_landed_without_joints():
    (scene := Scene()).fall()
    people = scene.show(LYING, 60, step_s=0.5)
    assert list(people) == [1]
    np.testing.assert_allclose(people[1].box_px, LYING, atol=5)
    assert people[1].confidence == people[1].keypoints[:, 2].max() == 0


def test_they_keep_their_id_when_they_get_up():
    (scene := Scene()).fall()
    scene.show(LYING, 20, step_s=0.5)
    assert list(scene.show(STANDING, detected=[STANDING])) == [1]


def test_they_outlast_a_change_of_light_and_someone_who_bends_over_them():
    (scene := Scene()).fall()
    assert list(scene.show(LYING, 2, room=ROOM // 2)) == [1]
    for left in range(280, 99, -20):
        scene.show(LYING, detected=[(left, 60, left + 100, 230)], room=ROOM // 2)
    assert sorted(scene.show(LYING, 5, detected=[(100, 60, 200, 230)], room=ROOM // 2)) == [1, 2]


def test_someone_who_crawls_out_of_the_picture_has_left():
    (scene := Scene()).fall()
    for left in range(100, -140, -10):
        scene.show((left, 180, left + 140, 215))
    assert not scene.show(None, 0.5)


def test_someone_upright_who_steps_behind_something_has_left_at_once():
    assert not Scene().walk_in().show(None, 0.4)


@pytest.mark.parametrize(
    ("walked_in", "missed_s", "kept"), [(True, 20, True), (False, 2, True), (False, 4, False)]
)
def test_a_still_figure_outlasts_missed_detections_and_for_long_if_it_has_moved(walked_in, missed_s, kept):
    scene = Scene().walk_in() if walked_in else Scene()
    scene.show(STANDING, 2, detected=[STANDING], step_s=0.5)
    assert list(scene.show(STANDING, missed_s, step_s=0.5)) == [1] * kept


def test_a_doubtful_figure_at_the_feet_of_someone_who_lies_is_no_second_person():
    (scene := Scene()).fall()
    assert list(scene.show(LYING, 1, detected=[(100, 180, 190, 215), (200, 170, 250, 215, 0.6)])) == [1]


def test_someone_who_was_read_as_two_leaves_nobody_behind_when_they_get_up():
    (scene := Scene()).fall()
    assert len(scene.show(LYING, 0.5, detected=[(100, 180, 190, 215), (185, 170, 250, 215)])) == 2
    scene.show(LYING, 0.5, detected=[(185, 170, 250, 215)])
    assert list(scene.show((180, 60, 240, 215), 2, detected=[(180, 60, 240, 215)])) == [1]


def test_they_are_not_kept_in_another_view_after_a_turn_too_quick_to_follow():
    (scene := Scene()).fall()
    assert not scene.show(None, 1, room=ROOM[::-1, ::-1] // 2)


def test_the_shadow_of_someone_who_walks_out_is_not_kept():
    scene = Scene().walk_in()
    for left in range(150, 281, 10):
        scene.show(box := (left, 40, left + 40, 200), detected=[box])
    assert not scene.show((250, 170, 320, 215), 0.4)


def test_nor_is_it_when_the_last_that_was_seen_of_them_was_a_leg():
    scene = Scene().walk_in()
    for box in (*((left, 40, left + 40, 200) for left in range(150, 281, 10)), (295, 110, 320, 200)):
        scene.show(box, detected=[box])
    assert not scene.show((250, 170, 320, 215), 0.4)
