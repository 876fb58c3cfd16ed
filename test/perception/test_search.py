"""People across a room, who are too small for one look at the whole frame."""

import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from har_nodes.perception.search import PoseDetector, _windows
from har_nodes.perception.tracking import PoseDetection
from har_nodes.recordings.video import read_video
from har_nodes.records import Frame, Header

SHRINK, CORNER_PX = 2, (700, 300)


def across_a_room(photo):
    image, (left, top) = np.full((720, 1280, 3), 120, np.uint8), CORNER_PX
    small = cv2.resize(photo, None, fx=1 / SHRINK, fy=1 / SHRINK, interpolation=cv2.INTER_AREA)
    image[top : top + small.shape[0], left : left + small.shape[1]] = small
    return image


def people(finder, stamp_s, image):
    found = finder.update(Frame(Header(round(stamp_s * 1e9)), image)).skeletons
    return sorted((person for person in found if person.confidence > 0.6), key=lambda one: one.box_px[0])


def test_people_whom_the_whole_frame_misses_are_found_with_their_joints_in_place(finder, person_photo):
    near, image = people(finder, 0, person_photo), across_a_room(person_photo)
    assert PoseDetector(finder.network, image, 320, 0.4, 10).whole() == []
    far = people(finder, 0, image)
    for small, large in zip(far[:2], near[:2], strict=True):
        errors_px = np.hypot(*((small.joints_px - CORNER_PX) * SHRINK - large.joints_px).T)
        assert np.median(errors_px) < 0.04 * (large.box_px[3] - large.box_px[1])
    assert len(far) >= 2


def test_far_people_keep_their_ids_and_someone_outside_the_zoom_is_found_within_a_third_of_a_second(
    finder, person_photo
):
    seen = []
    for step in range(14):
        image = np.roll(across_a_room(person_photo), 6 * step, axis=1)
        if step >= 10:
            image[:, :360] = cv2.resize(person_photo[160:600, :220], (360, 720))
        seen.append(people(finder, step / 10, image))
    far_ids = {tuple(one.id for one in found if one.box_px[0] > 600)[:2] for found in seen}
    assert [len(ids) for ids in far_ids] == [2]
    assert seen[-1][0].box_px[0] < 360


def test_someone_who_lies_across_the_room_is_one_person(finder, data):
    counts = set()
    for frame in read_video(data / "home_video" / "fall_s1_15.mp4"):
        if frame.header.stamp_s > 3.4:
            small = cv2.resize(frame.image_bgr, (320, 240), interpolation=cv2.INTER_AREA)
            image = np.pad(small, [(120, 120), (160, 160), (0, 0)], "edge")
            counts.add(len(finder.update(Frame(frame.header, image)).skeletons))
    assert counts == {1}


@given(
    st.tuples(st.integers(1, 2000), st.integers(1, 2000)),
    st.lists(st.tuples(*[st.floats(0, 1)] * 2, *[st.floats(0, 0.4)] * 2), max_size=6),
)
def test_every_window_lies_in_the_frame_has_its_shape_and_holds_someone(shape, places):
    size_px, nothing = np.array(shape[::-1]), np.zeros(0)
    boxes = [np.minimum([(x, y), (x + wide, y + high)], 1) * size_px for x, y, wide, high in places]
    for start, end in _windows(
        [PoseDetection(1, x.ravel(), nothing, 1, nothing, nothing) for x in boxes], shape, 320
    ):
        assert ((start >= 0) & (start < end) & (end <= size_px)).all()
        assert np.ptp((end - start) / size_px) <= 1 / size_px.min()
        assert any((start <= box[0] + 1).all() and (box[1] - 1 <= end).all() for box in boxes)
