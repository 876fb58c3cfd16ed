"""People before the real networks and nodes. Each frame waits for its answer, so only stamps count."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from ros_harness import Image, image_message, until
from scenes.actors import act
from scenes.footage import clip, crossing, filmed, moved, with_noise

from har_nodes.classifier.head import BACKGROUND
from har_nodes.classifier.model import Model
from har_nodes.fusion.recognizer import Recognizer
from har_nodes.records import DetectedObject, Event, EventKind, Objects, People, Skeletons


class Stage:
    def __init__(self, graph, weights):
        self._graph, self._people, self.events = graph, graph.collect(People), graph.collect(Event)
        # A model that names what it sees, however unsure, so that there is a label to keep.
        starter = Model.load(None)
        labels = tuple(label.replace(BACKGROUND, "resting") for label in starter.activity.labels)
        activity = replace(starter.activity, labels=labels, min_confidence=0, max_distance=1e9)
        replace(starter, activity=activity).save(model := graph.folder / "outspoken.npz")
        options = {"model": model, "weights": weights, "input_timeout_s": 60, "cpu_budget": 64}
        graph.run_nodes("skeleton,object,fusion", image_topic="image", **options)
        until(lambda: graph.node.count_publishers("activity/people"))
        self._camera = graph.publisher(Image, "image", subscribers=1)

    def show(self, draw, duration_s, rate_hz):
        """Return who was seen in each frame. The stamps begin at 0, which makes the nodes start afresh."""
        known = len(self._people)
        for count, frame in enumerate(filmed(draw, duration_s, rate_hz), known + 1):
            header = replace(frame.header, stamp_ns=frame.header.stamp_ns + 1)
            self._camera.publish(image_message(self._graph.builder.header(header), frame.image_bgr))
            until(lambda count=count: len(self._people) >= count, "an answer", period_s=0.003)
        return [people.people for people in self._people[known:]]


@pytest.fixture(scope="module")
def stage(shared_graph, weights):
    return Stage(shared_graph, weights)


@pytest.fixture(scope="module")
def seated(data):
    """Seven seconds in which a man sits on a bed."""
    return clip(data / "home_video" / "s3_18.mp4", start_s=4)


def ids(frames):
    return {tuple(sorted(person.person_id for person in people)) for people in frames}


def verdicts(frames):
    return [[(person.label, person.posture) for person in people] for people in frames]


def test_motionless_for_ten_minutes_keeps_id_and_label(stage, person_photo):
    frames = stage.show(with_noise(crossing(person_photo, 0)[:, :200]), duration_s=600, rate_hz=0.5)
    assert len(ids(frames)) == 1
    assert len({person.label for (person,) in frames[1:]}) == 1  # A label takes more than one frame.


@pytest.mark.parametrize("rate_hz", [2, 10])
def test_two_people_who_cross_keep_their_ids(stage, person_photo, rate_hz):
    frames = stage.show(lambda stamp_s: crossing(person_photo, stamp_s / 3), 3, rate_hz)
    before, after = ([p.person_id for p in sorted(frames[end], key=lambda p: p.box_px[0])] for end in (0, -1))
    assert len(before) == 2
    assert after == before[::-1]


@pytest.mark.parametrize("rows", [np.s_[385:], np.s_[150:295]], ids=["legs", "head"])
def test_part_of_a_body_gives_no_posture(stage, person_photo, rows):
    people = [person for frame in stage.show(lambda _: person_photo[rows], 1.5, 4) for person in frame]
    assert people
    assert {person.posture for person in people} == {""}


def test_someone_who_leaves_ends_their_activity(stage, seated):
    frames = stage.show(lambda stamp_s: moved(seated(stamp_s), max(stamp_s - 1, 0) * 500), 5, 4)
    (person_id,) = {person.person_id for people in frames for person in people}
    assert not frames[-1]

    def kinds():
        return Counter(event.kind for event in stage.events if event.person_id == person_id)

    until(lambda: kinds()[EventKind.ACTIVITY_STARTED] == kinds()[EventKind.ACTIVITY_ENDED] > 0, "its end")


@pytest.mark.parametrize(
    ("camera", "rate_hz"),
    [
        (lambda image, stamp_s: moved(image, 130 * math.sin(1.5 * stamp_s)), 8),
        (lambda image, stamp_s: moved(image, 170 * math.sin(2 * stamp_s)), 2),
        (lambda image, stamp_s: moved(image, zoom=1 - 0.3 * math.sin(1.5 * stamp_s)), 8),
    ],
    ids=["pan", "quick pan at 2 frames a second", "zoom"],
)
def test_seated_person_stays_the_same_while_the_robot_drives(stage, seated, camera, rate_hz):
    still = seated(4.5)
    parked = verdicts(stage.show(lambda _: still, 1, rate_hz))[-1]
    frames = stage.show(lambda stamp_s: camera(still, stamp_s), 4, rate_hz)
    assert len(ids(frames)) == 1
    assert parked[0][1] == "sitting"
    assert verdicts(frames) == [parked] * len(frames)


def test_nobody_walks_because_the_camera_pans(stage, data):
    standing = clip(data / "home_video" / "fall_s3_15.mp4", end_s=0.4)(0.3)
    frames = stage.show(lambda stamp_s: moved(standing, 120 * math.sin(1.5 * stamp_s)), 3, 8)
    assert {person.posture for (person,) in frames} == {"standing"}


def test_second_pass_of_a_loop_gives_the_same_answers(stage, seated):
    first, second = (verdicts(stage.show(seated, 3, 5)) for _ in range(2))
    assert all(first)
    assert first == second


def test_object_counts_for_the_person_who_holds_it():
    frame = next(record for record in act("hanging") if isinstance(record, Skeletons))
    (holder,) = frame.skeletons
    beside_px = np.float32([(holder.box_px[3] - holder.box_px[1]) * 0.7, 0])
    neighbor = replace(
        holder, id=99, joints_px=holder.joints_px + beside_px, box_px=holder.box_px + np.tile(beside_px, 2)
    )
    frame = replace(frame, skeletons=(holder, neighbor))
    hand_px = max(holder.joints_px[9:11], key=lambda wrist_px: wrist_px[0])
    phone = DetectedObject("cell_phone", 0.9, np.concatenate([hand_px - 8, hand_px + 8]))

    def probabilities(*objects):
        answers = Recognizer(Model.load(None)).update(frame, Objects(frame.header, objects))
        return np.array([answer.probabilities for answer in answers])

    for_holder, for_neighbor = np.abs(probabilities(phone) - probabilities()).sum(axis=1)
    assert for_holder > 0.02
    assert for_neighbor < for_holder / 10
