import sys

import cv2
import numpy as np
import pytest
from ros_harness import more, until

from har_nodes.fusion.pipeline import Pipeline
from har_nodes.records import Activity, Embedding, Frame, Header, Skeletons, State

TOPIC = "oakd/rgb/preview/image_raw"
# Each look waits for as long as the file that the first argument names is there.
HOLDS_THE_LOOKS = """
import os, sys, time
from har_nodes.cli.main import main
from har_nodes.perception.networks.encoder import Encoder
embed = Encoder.embed
def held(encoder, image):
    print("a look has begun", flush=True)
    while os.path.exists(sys.argv[1]):
        time.sleep(0.05)
    return embed(encoder, image)
Encoder.embed = held
main(sys.argv[2:])
"""
QUICK = ("--camera", "turtlebot4", "--ros-args", "-p", "runtime:=onnxruntime")


@pytest.fixture
def photo(person_photo):
    return cv2.resize(person_photo, (240, 320))


def test_no_frame_waits_for_a_look(graph, encoder_weights, photo, tmp_path):
    (gate := tmp_path / "gate").touch()
    activities, embeddings = graph.collect(Activity), graph.collect(Embedding)
    run = ("run", "--nodes", "skeleton,encoder,fusion", "--weights", encoder_weights, *QUICK)
    program = graph.start(sys.executable, "-c", HOLDS_THE_LOOKS, gate, *run)
    _, stamps = graph.camera(TOPIC, [photo])
    program.says("a look has begun")
    until(lambda: sum(one.state != State.NO_INPUT for one in activities) > 20)
    assert not embeddings
    gate.unlink()
    until(lambda: embeddings)
    assert embeddings[0].header.stamp_ns in stamps[:-15]


def test_encoder_on_a_process_of_its_own_looks_at_the_skeleton_nodes_people(graph, encoder_weights, photo):
    skeletons, embeddings, health = graph.collect(Skeletons), graph.collect(Embedding), graph.diagnostics()
    for nodes in ("skeleton,fusion", "encoder"):
        graph.run_nodes(nodes, camera="turtlebot4", weights=encoder_weights, runtime="onnxruntime")
    _, stamps = graph.camera(TOPIC, [photo])
    look = until(lambda: [one for one in embeddings if one.person_id])[0]
    assert look.header.stamp_ns in stamps
    assert look.person_id in {person.id for one in skeletons for person in one.skeletons}
    assert np.linalg.norm(look.vector) == pytest.approx(1, abs=0.01)
    until(lambda: "int8" in {one.key: one.value for one in health["encoder_node"].values}["network"])


def test_nodes_without_the_encoder_say_so_go_on_and_take_it_up_when_it_comes(
    graph, weights, encoder_weights, photo, tmp_path
):
    for path in weights.iterdir():
        (tmp_path / path.name).symlink_to(path.resolve())
    activities, embeddings, health = graph.collect(Activity), graph.collect(Embedding), graph.diagnostics()
    graph.run_nodes("skeleton,encoder,fusion", camera="turtlebot4", weights=tmp_path, runtime="onnxruntime")
    graph.camera(TOPIC, [photo])
    until(lambda: "har models download --only encoder" in health["encoder_node"].message)
    until(lambda: "nothing on /har/embeddings" in health["fusion_node"].message)
    until(lambda: more(activities)[-1].state >= State.UNKNOWN)
    for path in sorted(encoder_weights.glob("encoder*"), key=lambda path: path.suffix == ".json"):
        (tmp_path / path.name).symlink_to(path.resolve())
    until(lambda: embeddings and health["encoder_node"].message == "OK")


def test_replay_schedules_its_looks_by_stamps_alone(encoder_weights, photo):
    parameters = {"nodes": "skeleton,encoder", "runtime": "onnxruntime"}
    pipeline = Pipeline(weights=encoder_weights, parameters=parameters)
    records = [one for n in range(5) for one in pipeline.update(Frame(Header(n * 10**9 // 2), photo))]
    looks = [one for one in records if isinstance(one, Embedding) and one.person_id]
    assert [one.header.stamp_s for one in looks] == [0, 1, 2]
    assert len({one.person_id for one in looks}) == 3
