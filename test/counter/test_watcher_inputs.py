"""Skeletons, detections and frames as they really arrive: late, from another camera, or resized."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from scenes.filming import at, edited, events, gallery, watch

from har_nodes.counter.naming.classes import joined_name, producible_names
from har_nodes.counter.naming.gallery import Gallery
from har_nodes.counter.viewpoint import Viewpoint
from har_nodes.counter.watcher import CounterSettings, CounterWatcher
from har_nodes.demo.drawn_counter import DrawnCounter, Shape, Step
from har_nodes.records import Action, DetectedObject, Frame, Header, Objects, Skeleton, Skeletons

SCENE = DrawnCounter({"cup": (400, 450), "milk": (150, 450)}, (Step(1, "glass", (600, 200)),), 4.5)
CUP, GLASS, MILK = [146, 46, 174, 74], [228, 148, 252, 172], [46, 40, 74, 80]


def detected(frames, objects_at, delay=0, frame_id=None):
    """Follow every third frame, `delay` frames later, with `objects_at(stamp_s)`: names and boxes."""
    frames = list(frames)
    for index, frame in enumerate(frames):
        yield frame
        if index >= delay and (index - delay) % 3 == 0:
            header = frames[index - delay].header
            found = (DetectedObject(name, 0.7, np.float32(box)) for name, box in objects_at(header.stamp_s))
            yield Objects(replace(header, frame_id=frame_id or header.frame_id), tuple(found))


def yolo(stamp_s):
    table = ("dining_table", [0, 0, 320, 240])
    return [table, ("cup", CUP), ("bottle", MILK), *[("wine_glass", GLASS)] * (stamp_s > 2.6)]


def test_detector_names_tableware_that_was_never_enrolled():
    counters = watch(detected(SCENE.frames(), yolo), enrolled=False)
    assert events(counters) == [("ADD", "glass")]
    assert set(at(counters, 0.3)) == {"cup", "bottle"}
    assert len(counters[-1].objects) == 3


def test_gallery_knows_that_the_bottle_is_milk():
    assert sorted(each.name for each in watch(detected(SCENE.frames(), yolo))[-1].objects) == [
        "cup",
        "glass",
        "milk",
    ]


def test_late_detection_names_the_same_object_without_a_second_event():
    counters = watch(detected(SCENE.frames(), yolo, delay=8), enrolled=False)
    assert events(counters) == [("ADD", "")]
    assert {name: each.id for name, each in at(counters, 4.5).items()}["glass"] == 3


def test_late_detection_of_a_cup_that_has_gone_does_not_bring_it_back():
    frames = DrawnCounter({"cup": (400, 450)}, (Step(0.6, "cup"),), 4.5).frames()
    counters = watch(detected(frames, lambda stamp_s: [("cup", CUP)] * (stamp_s < 1.3), delay=15), False)
    assert [action for action, _ in events(counters)] == ["REMOVE"]
    assert counters[-1].objects == ()


def test_detections_from_another_camera_are_ignored():
    counters = watch(detected(SCENE.frames(), yolo, frame_id="robot_camera"), enrolled=False)
    assert {each.name for counter in counters for each in counter.objects} == {""}


def test_plain_gray_object_is_added_once_the_detector_sees_it():
    gray = Shape((60, 60), (120, 130, 137), (120, 130, 137), oval=True)
    frames = list(replace(SCENE, shapes={**SCENE.shapes, "glass": gray}).frames())
    assert events(watch(frames, enrolled=False)) == []
    assert events(watch(detected(frames, yolo), enrolled=False)) == [("ADD", "glass")]


def test_person_who_is_wholly_in_view_and_still_is_no_object():
    def person(image, stamp_s):
        return cv2.rectangle(image, (200, 110), (250, 220), (60, 110, 70), -1) if stamp_s > 1 else image

    joints = np.float32([[205, 120], [245, 120], [210, 180], [240, 180]])
    body = Skeleton(1, 1.0, np.float32([200, 110, 250, 220]), joints, joint_confidences=np.ones(4))
    names = ("left_shoulder", "right_shoulder", "left_hip", "right_hip")
    frames = list(edited(replace(SCENE, steps=()).frames(), person))
    skeletons = [Skeletons(x.header, 320, 240, names, "", (body,) * (x.header.stamp_s > 1)) for x in frames]
    assert events(watch(frames)) == [("ADD", "")]
    assert events(watch(record for pair in zip(frames, skeletons, strict=True) for record in pair)) == []


def test_records_without_boxes_or_joints_are_harmless():
    frames = list(SCENE.frames())
    header = frames[5].header
    odd = (Skeletons(header, skeletons=(Skeleton(),)), Objects(header, (DetectedObject("cup"),)))
    outside = Objects(header, (DetectedObject("cup", 1.0, np.float32([900, -50, 800, -90])),))
    assert events(watch([*odd, *frames[:6], *odd, outside, *frames[6:]])) == [("ADD", "glass")]


@pytest.mark.parametrize("change", ["resolution", "looped"])
def test_new_stream_starts_afresh(change):
    second = list(SCENE.frames(width_px=500 if change == "resolution" else 320))
    if change == "resolution":
        second = [
            replace(x, header=replace(x.header, stamp_ns=x.header.stamp_ns + 5 * 10**9)) for x in second
        ]
    counters = watch([*SCENE.frames(), *second])
    assert events(counters) == [("ADD", "glass")] * 2
    assert sorted(each.id for each in counters[-1].objects) == [4, 5, 6]
    assert at(counters[-1:], 99)["cup"].box_px == pytest.approx(
        np.multiply(CUP, second[0].image_bgr.shape[1] / 320), abs=3
    )


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (17, 13), (700, 2)])
def test_tiny_images_give_an_empty_counter(shape):
    images = np.random.default_rng(0).integers(0, 256, (8, *shape, 3), np.uint8)
    images[:5] = images[0]
    counters = watch(Frame(Header(index * 10**8), image) for index, image in enumerate(images))
    assert counters
    assert not any(counter.objects for counter in counters)


def test_new_gallery_names_what_stands_there_without_an_event_or_an_id_given_twice():
    frames = list(DrawnCounter({"cup": (400, 450), "milk": (150, 450)}, (), 2).frames())
    watcher = CounterWatcher(CounterSettings(), Gallery(), None)
    before = list(filter(None, map(watcher.update, detected(frames[: len(frames) // 2], yolo))))
    watcher.use(gallery(), None)
    after = list(filter(None, map(watcher.update, frames[len(frames) // 2 :])))
    assert (set(at(before, 2)), set(at(after, 2)), events(after)) == ({"cup", "bottle"}, {"cup", "milk"}, [])
    assert not {each.id for each in before[-1].objects} & {each.id for each in after[-1].objects}


def test_held_object_is_undetermined_and_then_removed():
    def held(carry_s):
        scene = DrawnCounter({"cup": (400, 450)}, (Step(0.6, "cup", (600, 250)),), 5)
        frames = (replace(x, image_bgr=scene.draw(min(x.header.stamp_s, 2.1))) for x in scene.frames())
        watcher = CounterWatcher(CounterSettings(carry_s=carry_s), gallery(), None)
        return [x.action for counter in filter(None, map(watcher.update, frames)) for x in counter.objects][
            -1
        ]

    assert (held(6), held(1)) == (Action.UNDETERMINED, Action.REMOVE)


@pytest.mark.parametrize(
    ("by_color", "by_shape", "name"),
    [("milk", "bottle", "milk"), ("", "cup", "cup"), ("bowl", "cup", "cup"), ("glass", "cup", "glass")],
)
def test_names_are_joined(by_color, by_shape, name):
    assert joined_name(by_color, by_shape) == name


def test_producible_names_leave_out_people_and_furniture():
    names = producible_names(["person", "chair", "wine_glass", "banana"], gallery())
    assert names == {"banana", *gallery().names}


def test_wall_clock_is_not_listed():
    frames = DrawnCounter({"cup": (400, 450), "milk": (150, 450)}, (), 2).frames()
    counters = watch(detected(frames, lambda _: [("clock", CUP), ("bottle", MILK)]), enrolled=False)
    assert {each.name for counter in counters for each in counter.objects} == {"bottle"}


@pytest.mark.parametrize(
    ("may_relax", "people", "comparisons"), [(False, 1, 45), (True, 0, 45), (True, 1, 23)]
)
def test_a_bystander_may_halve_the_rate_and_the_action_is_still_found(
    monkeypatch, may_relax, people, comparisons
):
    watcher, seen, see = CounterWatcher(CounterSettings(), gallery(), None), [], Viewpoint.see
    monkeypatch.setattr(Viewpoint, "see", lambda *arguments: seen.append(1) or see(*arguments))
    watcher.may_relax, counters = may_relax, []
    bystander = Skeleton(1, box_px=np.float32([0, 0, 20, 60]))
    for frame in SCENE.frames():
        watcher.update(Skeletons(frame.header, joint_names=(), skeletons=(bystander,) * people))
        counters += filter(None, [watcher.update(frame)])
    assert events(counters) == [("ADD", "glass")]
    assert 1 + len(seen) == pytest.approx(comparisons, abs=6)
