"""What people do to objects, on a drawn counter and with frames alone."""

import math
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes.filming import at, dim, edited, events, granite, jpeg, noise, timed_events, watch, wood

from har_nodes.demo.drawn_counter import CEREAL, SHAPES, STEP_S, DrawnCounter, Step, draw_arm
from har_nodes.records import Action

STOCK = {"cereal": (150, 450), "cup": (400, 450), "bowl": (640, 430), "spoon": (120, 180)}
SHORT = DrawnCounter(STOCK, (Step(0.6, "cup", (420, 230)), Step(3, "milk", (640, 180)), Step(5.4, "bowl")), 8)
SHORT_EVENTS = [("MOVE", "cup"), ("ADD", "milk"), ("REMOVE", "bowl")]


def scene(*steps, stock=STOCK, extra_s=0.6):
    timed = tuple(Step(0.6 + index * STEP_S, *step) for index, step in enumerate(steps))
    return DrawnCounter(stock, timed, 0.6 + len(steps) * STEP_S + extra_s)


def test_demo_scene_gives_its_true_events():
    counters = watch(CEREAL.frames())
    assert events(counters) == [(event.action.name, event.name) for event in CEREAL.events()]
    assert set(at(counters, 0.3)) == set(CEREAL.stock)
    assert set(at(counters, 24)) == {*CEREAL.stock, "milk"}


@pytest.mark.parametrize(
    ("edits", "width_px"),
    [
        ((wood, noise), 320),
        ((granite, noise), 320),
        ((dim, noise), 320),
        ((partial(noise, strength=10),), 320),
        ((jpeg,), 640),
    ],
    ids=["wood", "granite", "dim", "noisy", "compressed"],
)
def test_surface_and_camera_do_not_change_the_events(edits, width_px):
    counters = watch(edited(SHORT.frames(width_px=width_px), *edits))
    assert events(counters) == SHORT_EVENTS
    assert set(at(counters, 0.3)) == set(STOCK)
    assert set(at(counters, 8)) == {"cereal", "cup", "spoon", "milk"}


@pytest.mark.parametrize(("rate_hz", "width_px"), [(30, 640), (15, 250), (10, 320), (5, 1280)])
def test_events_are_the_same_at_any_rate_and_size(rate_hz, width_px):
    counters = watch(SHORT.frames(rate_hz, width_px))
    assert events(counters) == SHORT_EVENTS
    assert all(x <= y.end_s + 0.5 for (x, _), y in zip(timed_events(counters), SHORT.events(), strict=True))


@pytest.mark.parametrize("rate_hz", [30, 25, 15, 10])
@pytest.mark.parametrize("rest_s", [1.0, 1.04, 1.08])
def test_event_follows_rest_within_half_a_second(rate_hz, rest_s):
    before, after = SHORT.draw(0), SHORT.draw(8)
    frames = edited(scene(extra_s=1.5).frames(rate_hz), lambda _, at_s: before if at_s < rest_s else after)
    counters = watch(frames)
    assert sorted(events(counters)) == sorted(SHORT_EVENTS)
    assert all(0.1 < stamp_s - rest_s <= 0.5 for stamp_s, _ in timed_events(counters))


@pytest.mark.parametrize("enrolled", [True, False])
@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([("cup", (420, 450))], ["MOVE"]),
        ([("cereal", (150, 390))], ["MOVE"]),
        ([("cup", (402, 450))], []),
        ([("cup", (400, 450))], []),
        ([("cup", (240, 450))], ["MOVE"]),
        ([("cup", (640, 430)), ("cup", (400, 200))], ["MOVE", "MOVE"]),
        ([("cup",), ("milk", (400, 450))], ["REMOVE", "ADD"]),
        ([("milk", (400, 200)), ("milk",)], ["ADD", "REMOVE"]),
    ],
    ids=["nudged", "slid", "within tolerance", "put back", "beside", "into a bowl", "replaced", "visiting"],
)
def test_handling(steps, expected, enrolled):
    counters = watch(edited(scene(*steps).frames(), noise), enrolled)
    assert events(counters) == [(x, step[0] * enrolled) for x, step in zip(expected, steps, strict=False)]
    assert all(each.action is Action.UNCHANGED for each in counters[-1].objects)
    assert len(counters[-1].objects) == len(STOCK) + expected.count("ADD") - expected.count("REMOVE")


def test_identical_cups_keep_their_ids():
    stock = {"cup": (150, 450), "cup 2": (400, 450), "cup 3": (650, 450)}
    counters = watch(scene(("cup 2", (250, 200)), ("cup 3",), ("cup 4", (600, 200)), stock=stock).frames())
    left, middle, right = (each.id for each in sorted(counters[0].objects, key=lambda each: each.box_px[0]))
    moved, removed, added = (each for _, each in timed_events(counters))
    assert (moved.id, moved.action, removed.id, removed.action) == (middle, Action.MOVE, right, Action.REMOVE)
    assert added.action is Action.ADD
    assert sorted(each.id for each in counters[-1].objects) == sorted({left, middle, added.id})


def resting_arm(image, stamp_s):
    draw_arm(image, (400, np.interp(stamp_s, [0.5, 1.2, 5, 5.7], [-150, 480, 480, -150])))
    return image


def leaning_body(image, stamp_s):
    top = round(np.interp(stamp_s, [0.5, 1.2, 5, 5.7], [260, 10, 10, 260]))
    return cv2.rectangle(image, (20, top), (215, 300), (60, 110, 70), -1)


@pytest.mark.parametrize("cover", [resting_arm, leaning_body])
def test_hidden_cup_is_not_removed(cover):
    counters = watch(edited(scene(extra_s=6).frames(), wood, cover, noise))
    assert events(counters) == []
    assert at(counters, 4.5)["cup"].action is Action.UNDETERMINED
    assert at(counters, 4.5)["bowl"].action is Action.UNCHANGED
    assert [(x.id, x.action) for x in counters[-1].objects] == [(x.id, x.action) for x in counters[0].objects]
    assert max(len(counter.objects) for counter in counters) == len(STOCK)


def test_cup_under_a_carton_comes_back():
    counters = watch(scene(("cereal", (400, 450)), ("cereal", (150, 450))).frames())
    assert events(counters) == [("MOVE", "cereal")] * 2
    assert at(counters, 3)["cup"].action is Action.UNDETERMINED
    assert at(counters, 6)["cup"].action is Action.UNCHANGED


def test_someone_who_keeps_moving_elsewhere_delays_nothing():
    def fidget(image, stamp_s):
        return cv2.circle(image, (round(10 + 14 * math.sin(9 * stamp_s)), 115), 18, (90, 120, 200), -1)

    plain, busy = watch(SHORT.frames()), watch(edited(SHORT.frames(), fidget))
    assert events(busy) == SHORT_EVENTS
    stamps_s = [[stamp_s for stamp_s, _ in timed_events(counters)] for counters in (busy, plain)]
    assert stamps_s[0] == pytest.approx(stamps_s[1], abs=0.11)


def test_person_in_the_first_picture_leaves_no_event_and_uncovers_the_cup():
    counters = watch(
        edited(scene(extra_s=4).frames(), lambda image, at_s: resting_arm(image, at_s + 4), noise)
    )
    assert events(counters) == []
    assert set(at(counters, 0.5)) == set(STOCK) - {"cup"}
    assert set(at(counters, 4)) == set(STOCK)


def test_end_of_input_is_the_end_of_motion():
    frames = list(scene(("milk", (400, 250))).frames())
    assert events(watch(frames[:26])) == [("ADD", "milk")]


@settings(max_examples=6)
@given(st.sampled_from(sorted(STOCK)), st.integers(280, 720), st.integers(90, 270))
def test_any_move_is_one_event_for_the_same_id(name, x_mm, y_mm):
    counters = watch(scene((name, (x_mm, y_mm))).frames())
    ((_, moved),) = timed_events(counters)
    assert (moved.action, moved.id) == (Action.MOVE, at(counters, 0.3)[name].id)
    assert moved.box_px.reshape(2, 2).mean(axis=0) == pytest.approx((0.4 * x_mm, 240 - 0.4 * y_mm), abs=1.5)


def test_glass_that_is_filled_where_it_stands_stays_the_same_glass():
    empty = DrawnCounter({"glass": (400, 300)}, (), 5)
    full = replace(
        empty, shapes={"glass": replace(SHAPES["glass"], outer_bgr=(20, 140, 250), inner_bgr=(0, 110, 240))}
    )
    frames = edited(empty.frames(), lambda image, at_s: full.draw(0) if at_s > 1 else image, noise)
    counters = watch(frames)
    assert events(counters) == []
    assert [each.id for each in counters[-1].objects] == [each.id for each in counters[0].objects]
