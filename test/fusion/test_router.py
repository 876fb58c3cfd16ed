"""The rule for time, and a stage that fails."""

from collections import Counter as Tally
from dataclasses import replace
from itertools import accumulate, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from har_nodes.counter.watcher import CounterWatcher
from har_nodes.fusion.pipeline import Pipeline
from har_nodes.fusion.router import Router
from har_nodes.fusion.stages import STAGES
from har_nodes.fusion.stages.stage import CameraSettings, NoInput, SkippedFrame, Stage
from har_nodes.messages.clock import LONG_GAP_NS
from har_nodes.recordings.sources import read_source
from har_nodes.records import (
    Action,
    Activity,
    Counter,
    CounterObject,
    Event,
    Frame,
    Header,
    People,
    RecipeScores,
    Skeletons,
    State,
)
from har_nodes.storage import BUNDLED
from har_nodes.views.clock import Clock
from har_nodes.views.timeline import IntervalKind, Timeline

MS, HOUR_NS = 10**6, 3600 * 10**9
START_NS = 1000 * HOUR_NS
STEPS_NS = st.sampled_from([100 * MS] * 6 + [0, -MS, -200 * MS, -5000 * MS, -HOUR_NS, 5 * HOUR_NS])


def at(record, stamp_ns):
    return replace(record, header=Header(stamp_ns, record.header.frame_id))


def played(records, **parameters):
    pipeline = Pipeline(parameters={"nodes": "fusion", **parameters})
    return [*(one for record in records for one in pipeline.update(record)), *pipeline.finish()]


def only(kind, records):
    return [record for record in records if isinstance(record, kind)]


def counter(stamp_ns, *added):
    things = (CounterObject(len(name) + ord(name[0]), name, action=Action.ADD) for name in added)
    return Counter(Header(stamp_ns), objects=tuple(things))


def breakfast(start_ns):
    return [counter(start_ns + n * 10**9, name) for n, name in enumerate(["cereal", "bowl", "milk", "spoon"])]


@pytest.fixture(scope="module")
def demo():
    return list(read_source(BUNDLED / "demo.jsonl.gz"))


class StampRecorder(Stage):
    """Keeps one list of stamps for each start."""

    SETTINGS, TAKES, GIVES = CameraSettings, (Skeletons,), ()

    def start(self):
        self.runs = [[]]

    def update(self, record):
        self.runs[-1].append(record.header.stamp_ns)
        return ()

    def reset(self, kind):
        self.runs.append([])
        return ()


@given(st.lists(STEPS_NS, min_size=1, max_size=60))
def test_between_two_starts_a_stage_sees_time_neither_go_back_nor_jump(steps_ns):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setitem(STAGES, "recorder", StampRecorder)
        router = Router.offline({"nodes": "recorder"})
    for stamp_ns in accumulate(steps_ns, initial=START_NS):
        list(router.route(Skeletons(Header(stamp_ns))))
    runs = router.runners[0].stage.runs
    assert sum(map(len, runs)) == len(steps_ns) + 1
    assert all(0 <= later - earlier <= LONG_GAP_NS for run in runs for earlier, later in pairwise(run))
    assert len(runs) > sum(abs(step_ns) >= HOUR_NS for step_ns in steps_ns)


@settings(max_examples=10)
@given(st.lists(st.one_of(st.just([100 * MS] * 15), st.lists(STEPS_NS, max_size=5)), min_size=2, max_size=10))
def test_under_any_stamps_each_frame_is_answered_and_each_start_ends_in_the_time_that_was_seen(demo, pieces):
    steps_ns = [step_ns for piece in pieces for step_ns in piece]
    stamps_ns, records = accumulate(steps_ns, initial=START_NS), []
    for record in demo[demo.index(only(Skeletons, demo)[0]) :]:
        if isinstance(record, Skeletons) and (stamp_ns := next(stamps_ns, None)) is None:
            break
        records.append(at(record, stamp_ns))
    answers = played(records)
    assert len(only(Activity, answers)) == len(only(Skeletons, records))
    kinds = Tally(event.kind.name for event in only(Event, answers))
    assert kinds["ACTIVITY_STARTED"] == kinds["ACTIVITY_ENDED"]
    assert all(0 <= event.duration_s <= 0.101 * len(steps_ns) for event in only(Event, answers))


def test_frame_that_is_stamped_early_once_a_second_changes_no_event(demo):
    early = set(only(Skeletons, demo)[9::10])
    jittered = [at(one, one.header.stamp_ns - 150 * MS * (one in early)) for one in demo]
    expected, got = (
        [(e.kind, e.label, e.person_id) for e in only(Event, played(r))] for r in (demo, jittered)
    )
    assert got == expected != []


@pytest.mark.parametrize(
    ("step_ns", "recipe"),
    [(-MS, "cereal"), (-3000 * MS, ""), (8 * HOUR_NS, "")],
    ids=["1 ms", "loop", "night"],
)
def test_recipe_outlasts_jitter_but_not_a_new_start(step_ns, recipe):
    steps = breakfast(START_NS)
    scores = only(RecipeScores, played([*steps, counter(steps[-1].header.stamp_ns + step_ns)]))
    assert [one.recipe for one in scores[-2:]] == ["cereal", recipe]


def test_summary_gives_a_recipe_the_length_of_its_event_across_a_jump():
    answers = played([*breakfast(START_NS), counter(START_NS + 5 * HOUR_NS), counter(START_NS + 6 * HOUR_NS)])
    clock, timeline = Clock(), Timeline()
    for record in answers:
        timeline.update(record, clock.update(record))
    timeline.finish()
    (ended,) = (event for event in only(Event, answers) if event.kind.name == "RECIPE_ENDED")
    assert timeline.totals[IntervalKind.RECIPE, "cereal"].duration_s == pytest.approx(ended.duration_s, abs=1)


def test_what_changed_on_the_counter_overnight_is_no_action(weights, data):
    before = next(read_source(data / "tabletop_video" / "bottle-detection.mp4")).image_bgr
    pipeline = Pipeline(weights=weights, parameters={"nodes": "motion"})

    def actions(image, start_ns):
        still = (Frame(Header(start_ns + n * 200 * MS), image) for n in range(25))
        counters = only(Counter, (one for frame in still for one in pipeline.update(frame)))
        return [thing.action for one in counters for thing in one.objects if thing.action >= Action.ADD]

    after = before.copy()
    after[200:260, 20:70] = (0, 0, 220)
    assert not actions(before, 0)
    assert actions(after, 5 * 10**9)
    assert not actions(before, 8 * HOUR_NS)


@pytest.fixture
def broken_stage(monkeypatch):
    """The counter fails on its third frame."""
    update, frames = CounterWatcher.update, []

    def failing(watcher, record):
        frames.extend(only(Frame, [record]))
        if isinstance(record, Frame) and len(frames) == 3:
            raise ZeroDivisionError("no counter")
        return update(watcher, record)

    monkeypatch.setattr(CounterWatcher, "update", failing)


def test_failing_counter_is_reported_and_restarted_while_people_are_answered(
    broken_stage, weights, person_photo, caplog
):
    frames = [Frame(Header(n * 200 * MS), person_photo) for n in range(8)]
    answers = played(frames, nodes="skeleton,motion,fusion", weights=weights, runtime="onnxruntime")
    assert [one.state >= State.UNKNOWN for one in only(Activity, answers)] == [True] * 8
    assert "the motion stage failed and was restarted: ZeroDivisionError: no counter" in caplog.text
    assert only(Counter, answers)[-1].header.stamp_ns > frames[3].header.stamp_ns


def test_skipped_frame_gets_the_last_answer_only_while_that_is_recent(demo):
    router, skeletons = Router.offline({"nodes": "fusion"}), only(Skeletons, demo)[0]
    (answer,) = only(Activity, router.route(at(skeletons, START_NS)))

    def repeated(after_ns):
        return only(Activity | People, router.route(SkippedFrame(Header(START_NS + after_ns))))

    activity, people = repeated(33 * MS)
    assert activity.header == people.people[0].header == Header(START_NS + 33 * MS, answer.header.frame_id)
    assert (activity.state, activity.person_id) == (answer.state, answer.person_id)
    assert not repeated(900 * MS)
    list(router.route(NoInput(Header(START_NS + 40 * MS))))
    assert not repeated(66 * MS)
