"""A robot and a laptop, as two network namespaces with a bad link between them."""

import time

import cv2
import numpy as np
import pytest
from hosts import Host, new_host
from ros_harness import HAR, more, until
from sample_photo import street_photo

from har_nodes.records import Activity, Counter, Objects, People, RecipeScores, State
from har_nodes.ros.dds_profile import BUFFER_BYTES, largest_buffer_bytes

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
    views = {"/one": street, "/two": np.full_like(street, 90)}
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


def test_nodes_that_started_before_the_wi_fi_say_so_and_work_once_started_again(tmp_path):
    with new_host("robot") as robot, new_host("laptop") as laptop:
        robot.join(laptop)
        robot.call(before_the_wi_fi, tmp_path, laptop.name)


def before_the_wi_fi(graph, laptop_name):
    laptop = Host(laptop_name)
    activities = graph.collect(Activity)
    laptop.ip("link set wifi down")
    early = graph.start(*laptop.prefix, *HAR, "run", "--nodes", "fusion")
    early.says("Activities:")
    laptop.ip("link set wifi up")
    early.says("wifi came up after the nodes started")
    assert not activities
    early.interrupt()
    again = graph.start(*laptop.prefix, *HAR, "run", "--nodes", "fusion")
    more(activities)
    assert "came up" not in again.output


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
