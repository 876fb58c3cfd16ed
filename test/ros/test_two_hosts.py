"""A robot and a laptop, as two network namespaces with a bad link between them."""

import sys
import time

import cv2
import numpy as np
import pytest
from hosts import Host, new_host
from ros_harness import HAR, message_class, more, until
from sample_photo import street_photo

from har_nodes.records import Activity, Counter, Header, Objects, People, RecipeScores, State
from har_nodes.ros.dds_profile import BUFFER_BYTES, largest_buffer_bytes
from har_nodes.storage import BUNDLED

# Waits for people and the latched label. Then prints a parameter, or sets it to its argument.
CLIENT = """
import sys
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter
from har_nodes.records import Label, People
from har_nodes.ros.listen import command_node, listen
with command_node("client") as (node, executor):
    assert any(listen(People)) and any(listen(Label))
    if sys.argv[1:]:
        value = Parameter("switch_after_s", value=float(sys.argv[1])).to_parameter_msg()
        client = node.create_client(SetParameters, "fusion_node/set_parameters")
        request = SetParameters.Request(parameters=[value])
    else:
        client = node.create_client(GetParameters, "fusion_node/get_parameters")
        request = GetParameters.Request(names=["switch_after_s"])
    while True:
        executor.spin_until_future_complete(answer := client.call_async(request), 1)
        if answer.done():
            sys.exit(print(answer.result()))
"""
PERCEPTION = "skeleton,object,motion"
# Two robots' namespaces, each with the nodes that run on the robot and those that run on the laptop.
PLACES = {"/one": ("fusion", PERCEPTION), "/two": (PERCEPTION, "fusion")}


def test_any_node_works_from_a_laptop_through_loss_and_an_outage_and_two_robots_do_not_mix(
    weights, person_photo, tmp_path
):
    with new_host("robot") as robot, new_host("laptop") as laptop:
        robot.join(laptop)
        for host in (robot, laptop):
            host.lose(percent=5)
        robot.call(across_the_link, tmp_path, weights, [robot.name, laptop.name])


def across_the_link(graph, weights, host_names):
    hosts = [Host(name) for name in host_names]
    street = cv2.resize(street_photo(), (240, 320))
    views = {"/one": street, "/two": cv2.resize(street[:90, :120], (240, 320))}
    heard, stamps = {}, {}
    for name, places in PLACES.items():
        heard[name] = {kind: graph.collect(kind, name) for kind in (Activity, People, Objects, RecipeScores)}
        for prefix, nodes in zip(((), hosts[1].prefix), places, strict=True):
            run = (*prefix, *HAR, "run", "--nodes", nodes, "--camera", "turtlebot3", "--weights", weights)
            graph.start(*run, "--ros-args", "-r", f"__ns:={name}", "-p", "transport:=compressed")
        _, stamps[name] = graph.camera(f"{name}/camera/image_raw/compressed", [views[name]])

    def everything_flows():
        since_ns = time.time_ns()

        def is_fresh(records):
            return (
                records[-1].header.stamp_ns > since_ns
                and getattr(records[-1], "state", None) != State.NO_INPUT
            )

        until(lambda: all(is_fresh(one) for kinds in heard.values() for one in kinds.values()), "every topic")

    everything_flows()
    assert all(host.packets_lost() for host in hosts)
    for host in hosts:
        host.lose(percent=100)
    cut_s = time.monotonic()
    until(lambda: heard["/one"][Activity][-1].state == State.NO_INPUT)
    assert {activity.state for activity in more(heard["/one"][Activity], 2)} == {State.NO_INPUT}
    time.sleep(max(cut_s + 10 - time.monotonic(), 0))
    for host in hosts:
        host.lose(percent=5)
    everything_flows()

    for name, crowded in (("/one", True), ("/two", False)):
        assert {people.header.stamp_ns for people in heard[name][People]} <= set(stamps[name])
        assert {bool(people.people) for people in heard[name][People]} == {crowded}


@pytest.mark.parametrize("late", [True, False], ids=["late Wi-Fi", "new address"])
def test_nodes_are_heard_again_and_keep_their_input_and_parameters(tmp_path, late):
    with new_host("robot") as robot, new_host("laptop") as laptop:
        robot.join(laptop)
        if late:
            robot.ip("address flush dev wifi")
        laptop.call(to_a_new_address, tmp_path, robot.name)


def to_a_new_address(graph, robot_name):
    """We are on the laptop. The robot's player stands for a driver, which knows nothing of addresses."""
    robot, people, scores = Host(robot_name), graph.collect(People), graph.collect(RecipeScores)
    counter = graph.publisher(message_class(Counter), "har/counter")
    graph.start(*robot.prefix, *HAR, "play", BUNDLED / "demo.jsonl.gz", "--loop")
    nodes = graph.start(*robot.prefix, *HAR, "run", "--nodes", "fusion")
    assert graph.start(*robot.prefix, sys.executable, "-c", CLIENT, 0.25).wait() == 0
    if "192.0.2.1" in robot.ip("address show wifi"):
        more(people)  # Discovery can take 3 s, and Fast DDS never finishes one that a new address cuts short.
    robot.ip("address flush dev wifi")
    robot.ip("address add 192.0.2.8/24 dev wifi")
    changed_s = time.monotonic()
    nodes.says("192.0.2.8 on wifi")
    time.sleep(1)
    known = len(people)
    until(lambda: len(people) > known + 10, "the nodes", changed_s + 15 - time.monotonic())
    graph.in_background(lambda: counter.publish(graph.builder.build(Counter(Header(1, "laptop")))), 0.2)
    until(lambda: any(one.header.frame_id == "laptop" for one in scores), "an answer to the laptop")
    graph.start(sys.executable, "-c", CLIENT).says("double_value=0.25")


@pytest.mark.skipif(largest_buffer_bytes() < BUFFER_BYTES, reason="needs net.core.rmem_max of 4 MiB")
def test_large_raw_frames_arrive_from_a_best_effort_publisher(tmp_path):
    with new_host("robot") as robot:
        robot.call(large_frames, tmp_path)


def large_frames(graph):
    counters = graph.collect(Counter)
    graph.run_nodes("motion", image_topic="image")
    _, stamps = graph.camera("image", [np.full((720, 1280, 3), 90, np.uint8)], rate_hz=3, reliable=False)
    until(
        lambda: len(counters) >= 4 and [c.header.stamp_ns for c in counters[-4:]] == stamps[-4:], "4 in a row"
    )
