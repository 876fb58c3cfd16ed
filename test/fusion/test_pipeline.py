import itertools

import pytest

from har_nodes.fusion.pipeline import Pipeline, replay
from har_nodes.recordings.jsonl import to_line
from har_nodes.recordings.sources import read_source
from har_nodes.records import (
    Action,
    Activity,
    Counter,
    Event,
    EventKind,
    Frame,
    Header,
    Label,
    Skeletons,
    State,
)
from har_nodes.storage import BUNDLED

DEMO = BUNDLED / "demo.jsonl.gz"


def only(kind, records):
    return [record for record in records if isinstance(record, kind)]


@pytest.fixture(scope="module")
def played():
    return list(replay(DEMO, model=BUNDLED / "starter.npz"))


def test_every_skeleton_message_gets_one_activity_with_its_header(played):
    assert [r.header for r in only(Activity, played)] == [r.header for r in only(Skeletons, played)]


def test_label_is_published_only_when_it_changes(played):
    said = (activity.label or activity.state.name.lower() for activity in only(Activity, played))
    assert [label.data for label in only(Label, played)] == [label for label, _ in itertools.groupby(said)]


def test_end_of_the_file_ends_what_had_started(played):
    kinds = [event.kind for event in only(Event, played)]
    assert kinds.count(EventKind.ACTIVITY_STARTED) == kinds.count(EventKind.ACTIVITY_ENDED) > 0


def test_second_pass_of_a_loop_repeats_the_first():
    pipeline, records = Pipeline(), list(read_source(DEMO))
    first, second = (
        [to_line(answer) for record in records for answer in only(Activity, pipeline.update(record))]
        for _ in range(2)
    )
    assert first == second


def test_empty_room_is_no_person():
    (activity,) = only(Activity, Pipeline().update(Skeletons(Header(5))))
    assert activity.state == State.NO_PERSON


def test_same_pixels_give_the_same_messages(weights, person_photo):
    frames = [Frame(Header(n * 10**8 // 2), person_photo[:, n * 4 : 440 + n * 4]) for n in range(10)]
    first, second = (
        [to_line(record) for frame in frames for record in pipeline.update(frame)]
        for pipeline in (Pipeline(weights=weights), Pipeline(weights=weights))
    )
    assert first == second
    assert sum('"/activity"' in line and "NO_PERSON" not in line for line in first) == 10


def test_bottles_are_removed_and_added(weights, data):
    counters = only(Counter, replay(data / "tabletop_video" / "bottle-detection.mp4", weights=weights))
    events = {(thing.name, thing.action) for counter in counters for thing in counter.objects}
    assert {("bottle", Action.REMOVE), ("bottle", Action.ADD)} <= events
