"""Scripted messages of the pipeline, for testing what shows them."""

import numpy as np

from har_nodes.records import (
    Action,
    Activity,
    Counter,
    CounterObject,
    Event,
    EventKind,
    Header,
    People,
    RecipeScore,
    RecipeScores,
    Skeleton,
    Skeletons,
    State,
)
from har_nodes.views.clock import Clock
from har_nodes.views.timeline import Timeline

AWKWARD_LABELS = ("<b>bold</b>", "$x^2$", "=1+1", '"><script>document.title=1</script>', "café_喝茶")

# COCO order, in body heights, facing the camera with the right hand at the mouth.
_POSE = np.array(
    [
        *[(0, 0.06), (0.02, 0.04), (-0.02, 0.04), (0.045, 0.05), (-0.045, 0.05)],
        *[(0.11, 0.18), (-0.11, 0.18), (0.14, 0.35), (-0.18, 0.3), (0.14, 0.5), (-0.04, 0.12)],
        *[(0.07, 0.52), (-0.07, 0.52), (0.08, 0.75), (-0.08, 0.75), (0.08, 0.97), (-0.08, 0.97)],
    ]
)


def header(stamp_s, frame_id="camera"):
    return Header(round(stamp_s * 1e9), frame_id)


def body(person_id=1, x_px=320, top_px=80, height_px=340, **fields):
    joints_px = (_POSE * height_px + (x_px, top_px)).astype(np.float32)
    box_px = np.array(
        [x_px - 0.2 * height_px, top_px, x_px + 0.2 * height_px, top_px + height_px], np.float32
    )
    fields = {"box_px": box_px, "joints_px": joints_px, "joint_confidences": np.ones(17, np.float32)} | fields
    return Skeleton(person_id, **fields)


def person(label="", posture="", person_id=1, **fields):
    state = State.RECOGNIZED if label else State.UNKNOWN
    return Activity(header(0), state, label, 0.87 if label else 0.0, posture, person_id, **fields)


def people_during(start_s, end_s, *people, rate_hz=10):
    steps = range(round(start_s * rate_hz), round(end_s * rate_hz))
    return [People(header(step / rate_hz), people) for step in steps]


def counter_at(stamp_s, name, action, frame_id="camera", box_px=(20, 300, 80, 400)):
    thing = CounterObject(1, name, action=Action[action], box_px=np.array(box_px, np.float32))
    return Counter(header(stamp_s, frame_id), objects=(thing,))


def recipes_at(stamp_s, recipe="", missing=(), **windows):
    scores = tuple(RecipeScore(name, min(1.0, 1.5 * window), window) for name, window in windows.items())
    return RecipeScores(header(stamp_s), recipe, 0.8 if recipe else 0.0, missing=missing, scores=scores)


def timed(records):
    clock = Clock()
    causes = {People: Skeletons, RecipeScores: Counter}
    return [
        (one, clock.update(causes[type(one)](one.header) if type(one) in causes else one)) for one in records
    ]


def timeline_of(records, limit=None):
    timeline = Timeline(limit)
    for record, time_s in timed(records):
        timeline.update(record, time_s)
    timeline.finish()
    return timeline


def accident():
    """Someone is in view from 1 to 9 s, falls at 4 s and is up at 7 s."""
    moments = ((1.3, "ENTERED", ""), (4, "DOWN", "fall"), (7, "UP", "fall"), (11.5, "LEFT", ""))
    records = [*people_during(0, 1), *people_during(1, 9.1, person()), *people_during(9.1, 12)]
    records += [
        Event(header(time_s), EventKind[f"PERSON_{kind}"], label, 1) for time_s, kind, label in moments
    ]
    return sorted(records, key=lambda record: record.header.stamp_ns)


def breakfast():
    """Someone walks in, sits, eats from 3 to 8 s and leaves at 10 s. A cup is there from 4 to 9 s."""
    records = [
        *people_during(0, 2, person("", "walking")),
        *people_during(2, 3, person("", "sitting")),
        *people_during(3, 8, person("eating", "sitting")),
        *people_during(8, 10, person("", "sitting")),
        *people_during(10, 12.1),
        counter_at(4, "cup", "ADD"),
        counter_at(9, "cup", "REMOVE"),
        *(recipes_at(step, "coffee" * (5 <= step < 9), coffee=step / 20, juice=0.1) for step in range(12)),
    ]
    return sorted(records, key=lambda record: record.header.stamp_ns)
