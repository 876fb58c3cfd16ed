import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scenes.answers import header

from har_nodes.perception.surroundings import SurroundingsSchedule, around, floor_boxes
from har_nodes.records import Frame, Skeleton, Skeletons

ROOM = np.full((240, 320, 3), 150, np.uint8)
SIDES = st.integers(1, 2000)


def looks(seconds, box_at=lambda _: None, image_at=lambda _: ROOM, is_clear=True):
    schedule, times_s = SurroundingsSchedule(), []
    for time_s in np.arange(0, seconds, 0.1):
        people = (Skeleton(1, box_px=np.array(box, np.float32)),) if (box := box_at(time_s)) else ()
        skeletons = Skeletons(header(time_s), 320, 240, skeletons=people)
        if look := schedule.next_look(Frame(header(time_s), image_at(time_s)), skeletons, 1.0):
            assert look.person_id == 0
            schedule.answer(look.header, is_clear)
            times_s.append(round(time_s, 1))
    return times_s


def test_someone_who_holds_still_costs_a_look_in_half_a_minute():
    assert len(looks(59, lambda _: (140, 40, 180, 220))) == 2


def walker(time_s):
    left = 140 + 100 * np.sin(time_s)
    return left, 40, left + 40, 220


def flickering(time_s):
    return (
        np.random.default_rng(round(10 * time_s))
        .integers(0, 255, (6, 8, 3), np.uint8)
        .repeat(40, 0)
        .repeat(40, 1)
    )


def test_a_walker_costs_no_further_look_unless_the_first_left_doubt():
    assert looks(9, walker, flickering) == [0]
    assert len(looks(9, lambda _: (10, 40, 310, 220), flickering, is_clear=False)) == 4


def test_a_roaming_robot_looks_at_the_floor_every_three_seconds():
    assert len(looks(30, image_at=flickering)) <= 12


def test_the_look_at_a_person_keeps_off_the_portrait_beside_them():
    person_px, portrait_px = np.array([200, 100, 280, 400]), np.array([320, 60, 420, 200])
    left, top, right, bottom = around(person_px, np.array([640, 480]), [person_px, portrait_px])
    assert left < 200 and top < 100 and 280 < right < 320 and bottom > 400


def test_a_landing_is_looked_at_within_half_a_second():
    first, landing, *_ = looks(8, lambda time_s: (140, np.interp(time_s, (4, 4.7), (40, 180)), 180, 220))
    assert first == 0
    assert 4.7 <= landing <= 5.2


def test_an_empty_floor_is_searched_once_and_again_when_the_view_is_new():
    assert looks(20, image_at=lambda time_s: ROOM if time_s < 9.5 else ROOM // 3) == [0, 1, 11, 14]


@given(SIDES, SIDES, st.lists(st.floats(-3000, 3000), min_size=8, max_size=8))
def test_every_wide_look_lies_within_the_picture(width, height, corners):
    size_px = np.array([width, height])
    figure_px, other_px = np.sort(np.reshape(corners, (2, 2, 2)), axis=1).reshape(2, 4)
    for box_px in [around(figure_px, size_px, [other_px]), *floor_boxes(size_px)]:
        assert (box_px[:2] >= 0).all() and (box_px[2:] <= size_px).all()
        assert (box_px[2:] > box_px[:2]).all()
