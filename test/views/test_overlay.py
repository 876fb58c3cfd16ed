from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scenes.answers import AWKWARD_LABELS, body, counter_at, header, person, recipes_at

from har_nodes.body import bones
from har_nodes.classifier.model import Model
from har_nodes.records import (
    COCO_JOINTS,
    Activity,
    DetectedObject,
    Event,
    EventKind,
    Evidence,
    EvidenceKind,
    Frame,
    Objects,
    People,
    RecipeScore,
    RecipeScores,
    Skeletons,
    State,
)
from har_nodes.views.bones import joints_of
from har_nodes.views.overlay.picture import Overlay
from har_nodes.views.style import ACTION_COLORS, EVIDENCE, SLATE, label_color

REASONS = (Evidence(EvidenceKind.OBJECT, "cup", 0.6), Evidence(EvidenceKind.JOINT, "right_wrist", 0.3))


@pytest.fixture
def written(monkeypatch):
    """Each text that OpenCV draws, with its rectangle."""
    texts, put_text = {}, cv2.putText

    def spy(image, text, origin, font, scale, color, weight, line):
        (width, height), _ = cv2.getTextSize(text, font, scale, weight)
        texts[text] = (origin[0], origin[1] - height, origin[0] + width, origin[1])
        put_text(image, text, origin, font, scale, color, weight, line)

    monkeypatch.setattr(cv2, "putText", spy)
    return texts


def draw(*records, frame=None):
    overlay = Overlay()
    for record in records:
        overlay.update(record)
    return overlay.draw(frame)


def kitchen(width=640, height=480):
    cups = [np.array([x * width, 0.2 * height, (x + 0.05) * width, 0.3 * height]) for x in (0.02, 0.52)]
    bodies = tuple(body(n, x * width, 0.1 * height, 0.7 * height) for n, x in ((1, 0.45), (2, 0.9)))
    return (
        Skeletons(header(1), width, height, skeletons=bodies),
        Objects(header(1), tuple(DetectedObject("cup", 0.9, box_px) for box_px in cups)),
        People(header(1), (person("drinking", "sitting", evidence=REASONS), person("", "standing", 2))),
        counter_at(1, "milk", "REMOVE", box_px=(0.05 * width, 0.6 * height, 0.15 * width, 0.7 * height)),
        recipes_at(1, "coffee", ("sugar",), coffee=0.6, juice=0.1),
    )


def has_color(image, color, x, y, radius=1):
    patch = image[
        max(0, round(y - radius)) : round(y + radius + 1), max(0, round(x - radius)) : round(x + radius + 1)
    ]
    return (np.abs(patch.astype(int) - color[::-1]).max(axis=-1) < 30).any()


@pytest.mark.parametrize("size", [(250, 250), (640, 480), (1920, 1080), (480, 854)])
def test_every_text_is_whole_and_legible(size, written):
    frame = Frame(header(1), np.zeros((*size[::-1], 3), np.uint8))
    assert draw(*kitchen(*size), frame=frame).shape == frame.image_bgr.shape
    assert not frame.image_bgr.any()
    wanted = {"#1 drinking 87%", "sitting", "cup 60%", "#2 unknown", "standing", "milk removed"}
    assert wanted | {"making coffee 80%", "0.60 coffee", "missing: sugar"} <= set(written)
    covered = np.zeros(size[::-1], int)
    for left, top, right, bottom in written.values():
        assert 0 <= left < right <= size[0]
        assert 0 <= top < bottom <= size[1]
        assert bottom - top >= max(9, min(size) / 50)
        covered[top:bottom, left:right] += 1
    assert covered.max() == 1


def test_without_pixels_the_joints_and_objects_that_decided_are_marked():
    skeletons, objects, *_ = records = kitchen()
    image = draw(*records)
    joints_px = dict(zip(COCO_JOINTS, skeletons.skeletons[0].joints_px, strict=True))
    assert image.shape == (480, 640, 3)
    assert has_color(image, SLATE, 320, 470)
    assert has_color(image, label_color("drinking"), *(joints_px["left_hip"] + joints_px["left_knee"]) / 2)
    assert has_color(image, EVIDENCE, *joints_px["right_wrist"], radius=8)
    assert not has_color(image, EVIDENCE, *joints_px["left_wrist"], radius=8)
    assert [has_color(image, EVIDENCE, *cup.box_px[2:]) for cup in objects.objects] == [False, True]


def test_an_unseen_joint_has_no_bone():
    skeleton = body(joint_confidences=np.array([1] * 15 + [0.2, 1], np.float32))
    image = draw(Skeletons(header(1), 640, 480, skeletons=(skeleton,)))
    assert [has_color(image, SLATE, *ankle, radius=0) for ankle in skeleton.joints_px[15:]] == [True, False]


@pytest.mark.parametrize(("stamp_s", "shown"), [(2, True), (5, False)])
def test_an_action_is_shown_for_a_while(stamp_s, shown, written):
    draw(counter_at(1, "cup", "ADD"), counter_at(stamp_s, "cup", "UNCHANGED"))
    assert ("cup added" in written) == shown


def test_a_thing_that_stands_there_is_boxed_only_if_it_was_handled_or_a_recipe_takes_it(written):
    recipes = RecipeScores(header(9), scores=(RecipeScore("tea", unused=("cup",)),))
    for name in ("clock", "cup"):
        draw(counter_at(9, name, "UNCHANGED"), recipes)
    draw(counter_at(1, "vase", "MOVE"), counter_at(9, "vase", "UNCHANGED"), recipes)
    assert set(written) == {"cup", "vase"}


def test_another_cameras_counter_is_told_but_not_boxed(written):
    counter = counter_at(900, "cup", "ADD", frame_id="mast")
    image = draw(Skeletons(header(1), 640, 480), counter)
    assert "cup added" in written
    assert not has_color(image, ACTION_COLORS[counter.objects[0].action], 20, 350)


def test_people_are_not_drawn_once_their_input_is_lost(written):
    skeletons, _, people, *_ = kitchen()
    draw(skeletons, people, frame=Frame(header(9), np.zeros((480, 640, 3), np.uint8)))
    draw(skeletons, people, Activity(header(9), State.NO_INPUT))
    assert list(written) == ["no input"]


def test_another_trackers_joints_are_joined_by_name():
    names = ("Head", "Neck", "left shoulder", "left_elbow", "left_hand", "tail")
    assert bones(names).tolist() == [[0, 1], [2, 3], [3, 4]]


@pytest.mark.parametrize(
    ("name", "joints"),
    [
        ("left_knee", {"left_knee"}),
        ("wrist", {"left_wrist", "right_wrist"}),
        ("legs", {"left_knee", "right_knee", "left_ankle", "right_ankle"}),
        ("neck", {"left_shoulder", "right_shoulder"}),
        ("head", {"nose"}),
    ],
)
def test_evidence_is_drawn_on_the_joints_that_it_names(name, joints):
    assert {COCO_JOINTS[joint] for joint in joints_of(Evidence(name=name), COCO_JOINTS)} == joints


def test_every_body_part_that_the_starter_can_name_is_drawn():
    groups = [group for group in Model.load(None).features.groups if group.kind == EvidenceKind.JOINT]
    assert groups
    for group in groups:
        drawn = {COCO_JOINTS[joint] for joint in joints_of(Evidence(name=group.name), COCO_JOINTS)}
        assert set() < drawn <= set(group.joints), group.name


@given(
    arrays(np.float32, (17, 2)),
    arrays(np.float32, 4),
    st.sampled_from(AWKWARD_LABELS) | st.text(),
    st.tuples(st.integers(1, 300), st.integers(1, 300)),
    st.floats(),
)
def test_any_numbers_and_labels_can_be_drawn(joints_px, box_px, label, size, window):
    skeletons, objects, *_ = kitchen()
    odd = replace(skeletons, skeletons=(body(joints_px=joints_px, box_px=box_px), body(2)))
    records = (odd, objects, People(header(1), (person(label, label, evidence=REASONS),)))
    records += (counter_at(1, label, "ADD", box_px=box_px), recipes_at(1, "tea", (label,), tea=window))
    image = draw(*records, frame=Frame(header(1), np.zeros((*size, 3), np.uint8)))
    assert image.shape == (*size, 3)
    assert image.any()


@pytest.mark.parametrize("x_px", [60, 125, 190])
def test_no_text_hides_the_face_of_someone_who_fills_a_small_picture(written, x_px):
    near = body(1, x_px, 10, 500)
    people = People(header(1), (person("using_laptop", "sitting", evidence=REASONS),))
    draw(Skeletons(header(1), 250, 250, skeletons=(near,)), people)
    (left, top), (right, bottom) = near.joints_px[:5].min(axis=0), near.joints_px[:5].max(axis=0)
    assert "sitting" in written
    assert all(box[2] < left or box[0] > right or box[3] < top or box[1] > bottom for box in written.values())


def test_a_fall_is_shown_and_a_figure_that_is_no_person_is_not(written):
    skeletons = Skeletons(header(1), 640, 480, skeletons=(body(1, 150), body(2, 450)))
    fall = Event(header(1), EventKind.PERSON_DOWN, "fall", 1)
    draw(skeletons, People(header(1), (person("", "lying"),)), fall)
    assert set(written) == {"#1 unknown", "fall"}
