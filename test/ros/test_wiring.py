"""Pixels in, /activity out, through the real networks, the real nodes and DDS."""

import sys
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from bag_writing import write_bag
from ros_harness import HAR, Image, find_class, image_message, until

from har_nodes.fusion.pipeline import Pipeline
from har_nodes.messages.images import decode_color
from har_nodes.recordings.jsonl import to_line
from har_nodes.recordings.sources import read_source
from har_nodes.records import (
    TOPICS,
    Activity,
    Counter,
    Embedding,
    Event,
    Frame,
    Header,
    Label,
    Objects,
    People,
    RecipeScores,
    Skeletons,
    State,
)
from har_nodes.storage import BUNDLED

TOPIC = "oakd/rgb/preview/image_raw"
ARRANGEMENTS = {
    "composed": ["skeleton,object,encoder,motion,fusion"],
    "apart": ["skeleton", "object", "encoder", "motion", "fusion"],
}


def with_people(activities):
    return [activity for activity in activities if activity.state >= State.UNKNOWN]


@pytest.mark.parametrize("groups", ARRANGEMENTS.values(), ids=ARRANGEMENTS)
def test_images_become_activities(graph, weights, person_photo, groups):
    heard = {kind: graph.collect(kind) for kind in (Activity, People, Objects, Counter, RecipeScores, Label)}
    programs = [graph.run_nodes(group, camera="turtlebot4", weights=weights) for group in groups]
    _, stamps = graph.camera(TOPIC, [person_photo])

    until(lambda: all(heard.values()) and len(with_people(heard[Activity])) >= 10, "every topic")

    for activity in with_people(heard[Activity]):
        assert activity.header.stamp_ns in stamps
        assert activity.header.frame_id == "camera"
        assert activity.position.z > 1
        assert len(activity.probabilities) == len(activity.labels) > 0
    assert len(heard[People][-1].people) >= 3
    assert "bus" in {thing.name for thing in heard[Objects][-1].objects}
    assert any(f"Images arrive on /{TOPIC}" in program.output for program in programs)
    for program in programs:
        libraries = Path(f"/proc/{program.process.pid}/maps").read_text()
        assert not any(name in libraries for name in ("torch", "matplotlib", "sklearn"))
        assert program.interrupt() == 0
        assert "Traceback" not in program.output


def test_recorded_messages_get_the_same_answers_live_as_in_a_replay(graph):

    records, pipeline = list(read_source(BUNDLED / "demo.jsonl.gz"))[100:200], Pipeline()
    expected = [
        answer for record in records for answer in pipeline.update(record) if isinstance(answer, Activity)
    ]
    activities = graph.collect(Activity)
    graph.run_nodes("fusion", input_timeout_s=30)
    until(lambda: graph.node.count_publishers("activity"))

    for record in records:
        answered = len(activities)
        graph.publish(record)
        if not isinstance(record, Skeletons):
            time.sleep(0.1)  # DDS keeps no order between two topics.
        else:
            until(lambda answered=answered: len(activities) > answered)

    assert list(map(to_line, activities)) == list(map(to_line, expected))


def test_source_takes_the_place_of_a_camera_and_its_end_ends_the_nodes(
    graph, weights, person_photo, tmp_path
):

    write_bag(
        tmp_path / "street",
        [Frame(Header(n * 10**9 // 5), person_photo[::2, ::2].copy()) for n in range(1, 16)],
    )
    activities = graph.collect(Activity)
    program = graph.start(*HAR, "run", "--source", tmp_path / "street", "--weights", weights)
    assert program.wait() == 0
    assert with_people(activities)
    until(lambda: activities[-1].state == State.NO_INPUT)


def test_displays_draw_only_for_a_subscriber(graph, weights, person_photo):

    graph.run_nodes(camera="turtlebot4", weights=weights)
    graph.camera(TOPIC, [person_photo])
    images = graph.collect_messages(find_class("sensor_msgs/msg/Image"), "har/debug_image")
    markers = graph.collect_messages(find_class("visualization_msgs/msg/MarkerArray"), "har/markers")
    until(lambda: images and markers)

    changed = np.any(decode_color(images[-1]) != person_photo, axis=2).mean()
    assert 0.01 < changed < 0.6
    assert len(markers[-1].markers) > 3


BREAKS_THE_COUNTER = """
import sys
from har_nodes.cli.main import main
from har_nodes.counter.watcher import CounterWatcher
CounterWatcher.update = lambda watcher, record: 1 / 0
main(sys.argv[1:])
"""


def test_counter_that_keeps_failing_shows_on_diagnostics_while_activities_go_on(graph, weights, person_photo):
    activities, health = graph.collect(Activity), graph.diagnostics()
    graph.start(
        sys.executable, "-c", BREAKS_THE_COUNTER, "run", "--camera", "turtlebot4", "--weights", weights
    )
    graph.camera(TOPIC, [person_photo])
    until(lambda: "ZeroDivisionError" in health["motion_node"].message, "the failure")
    assert health["motion_node"].level == b"\x02"
    known = len(with_people(activities))
    until(lambda: len(with_people(activities)) > known + 5)


def test_real_video_gets_the_same_answers_live_as_in_a_replay(graph, encoder_weights, data):
    """Each frame waits for all that the last one caused, so that none is skipped and no look is late."""
    frames = list(islice(read_source(data / "home_video" / "s3_15.mp4"), 0, 90, 2))
    frames = [replace(frame, image_bgr=frame.image_bgr[::2, ::2].copy()) for frame in frames]
    parameters = {"runtime": "onnxruntime", "input_timeout_s": 60, "cpu_budget": 64, "counter_words": False}
    pipeline = Pipeline(weights=encoder_weights, parameters=parameters)
    heard = {kind: graph.collect(kind) for kind in (Skeletons, Objects, Embedding, Counter, Activity, Event)}
    graph.run_nodes(image_topic=TOPIC, weights=encoder_weights, **parameters)
    camera, expected = graph.publisher(Image, TOPIC, subscribers=1), []
    until(lambda: all(graph.node.count_publishers(TOPICS[kind]) for kind in heard))

    for frame in frames:
        camera.publish(image_message(graph.builder.header(frame.header), frame.image_bgr))
        expected.extend(record for record in pipeline.update(frame) if type(record) in heard)
        until(lambda: sum(map(len, heard.values())) >= len(expected), period_s=0.002)
        if isinstance(expected[-1], Embedding):
            time.sleep(0.2)  # Until its thread is free again.

    for kind, records in heard.items():
        assert list(map(to_line, records)) == [to_line(one) for one in expected if isinstance(one, kind)]
    assert len(with_people(heard[Activity])) > 35
    assert any(activity.label for activity in heard[Activity])
