"""Teaching beside a real fusion node, by command and by service."""

import itertools
import time
from dataclasses import replace

import numpy as np
import pytest
from ros_harness import HAR, PATIENCE_S, until
from scenes.actors import act

from har_nodes.classifier.model import Model
from har_nodes.fusion.pipeline import Pipeline, replay
from har_nodes.recordings.jsonl import write_jsonl
from har_nodes.records import Activity, Embedding, Frame, Header, Skeletons
from har_nodes.ros.topics import find_class
from har_nodes.training.folders import read_folders
from har_nodes.training.rows import clip_rows


def perform(graph, arms):
    """Publish someone who does this without end, with stamps that run at twice the clock."""
    frames = itertools.cycle([record for record in act(arms) if isinstance(record, Skeletons)])
    stamps_ns = itertools.count(10**9, 10**8)
    graph.in_background(
        lambda: graph.publish(replace(next(frames), header=Header(next(stamps_ns), "camera"))), 0.05
    )


def test_har_teach_switches_a_running_node_and_its_service_takes_that_back(graph):
    answers = graph.collect(Activity)
    graph.run_nodes("fusion")
    perform(graph, "stretching")
    teacher = graph.start(*HAR, "teach", "Arms up", "--seconds", 4, "--countdown", 1)
    assert teacher.wait() == 0
    assert "Start arms_up in 1 ... (in view)" in teacher.output and "Taught arms_up." in teacher.output
    until(lambda: answers[-1].label == "arms_up", "the new label")

    service = find_class("har_nodes/srv/Teach")
    client = graph.node.create_client(service, "har/teach")
    assert client.wait_for_service(PATIENCE_S)

    def result(call):
        until(call.done, "the service")
        return call.result()

    assert "arms_up" not in result(client.call_async(service.Request(action=service.Request.UNDO))).labels
    assert "cannot be a label" in result(client.call_async(service.Request(label="../up"))).message
    answered = len(answers)
    lesson = client.call_async(service.Request(label="reaching", duration_s=4.0))
    time.sleep(0.3)
    assert "under way" in result(client.call_async(service.Request(label="other"))).message
    assert (result(lesson).success, result(lesson).person_share) == (True, 1.0)
    assert len(answers) - answered >= 38
    until(lambda: answers[-1].label == "reaching", "the label that the service taught")


def test_har_describe_switches_a_running_node(graph, encoder_weights, person_photo):
    seen = list(Pipeline(weights=encoder_weights).photo(Frame(Header(0, "camera"), person_photo)))
    records = [record for record in seen if isinstance(record, Embedding | Skeletons)]
    answers, stamps_ns = graph.collect(Activity), itertools.count(10**9, 10**8)
    graph.run_nodes("fusion", weights=encoder_weights)

    def show():
        header = Header(next(stamps_ns), "camera")
        for record in records:
            graph.publish(replace(record, header=header))

    def describe(label, *descriptions):
        request = find_class("har_nodes/srv/Describe").Request(label=label, descriptions=descriptions)
        call = client.call_async(request)
        until(call.done, "the service", 3 * PATIENCE_S)
        return call.result()

    graph.in_background(show, 0.1)
    client = graph.node.create_client(find_class("har_nodes/srv/Describe"), "har/describe")
    assert client.wait_for_service(PATIENCE_S)
    assert "at least one description" in describe("commuting").message
    response = describe("commuting", "walking past a bus")
    assert response.success and "commuting" in response.labels, response.message
    until(lambda: answers and answers[-1].label == "commuting", "the described label")


def test_one_recording_gives_the_same_features_and_labels_in_training_replay_and_the_node(
    graph, har, tmp_path
):
    for seed, (arms, held) in enumerate([("flying", "cup"), ("stretching", "book")] * 2):
        write_jsonl(tmp_path / "data" / arms / f"{seed}.jsonl", act(arms, seed, 3, start_s=1, holding=held))
    assert har("train", tmp_path / "data", "-o", tmp_path / "m.npz").returncode == 0
    model, clip = Model.load(tmp_path / "m.npz"), read_folders(tmp_path / "data")[0]
    x = clip_rows(model.features, clip).x
    trained = model.activity.probabilities(x)

    replayed = [one for one in replay(clip.source, model=tmp_path / "m.npz") if isinstance(one, Activity)]
    live = graph.collect(Activity)
    graph.run_nodes("fusion", model=tmp_path / "m.npz", input_timeout_s=30.0)
    for record in clip.observations:
        graph.publish(record)
        # Two topics have no order between them, unless each message is given time to arrive.
        time.sleep(0.01 if isinstance(record, Skeletons) else 0.3)
        until(lambda record=record: any(answer.header == record.header for answer in live))
    for answers in (replayed, live):
        answers = [answer for answer in answers if answer.person_id]
        assert [answer.label for answer in answers] == [""] * 8 + ["flying"] * (len(x) - 8)  # After 0.7 s.
        assert np.array([answer.probabilities for answer in answers]) == pytest.approx(trained, rel=1e-3)
