"""The motion node while odometry, on a clock that is months off, says that the robot drives."""

import itertools

from ros_harness import find_class, more, until

from har_nodes.demo.drawn_counter import CEREAL, drawn_gallery
from har_nodes.records import Action, Counter, Header

ODOMETRY = find_class("nav_msgs/msg/Odometry")
MONTHS_NS = 200 * 86_400 * 10**9


def test_camera_on_the_robot_waits_while_a_fixed_one_goes_on(graph, weights, tmp_path):
    drawn_gallery().save(gallery := tmp_path / "gallery.npz")
    counters, scene, speeds_m_s = graph.collect(Counter), [CEREAL.draw(0)], [0.0]
    graph.run_nodes(
        "motion", camera="turtlebot4", counter_camera="shelf/image", weights=weights, gallery=gallery
    )

    def publish_odometry(header):
        message = ODOMETRY(header=graph.builder.header(Header(header.stamp.sec * 10**9 + MONTHS_NS)))
        message.twist.twist.linear.x = speeds_m_s[-1]
        graph.publisher(ODOMETRY, "odom").publish(message)

    def views():
        while True:
            yield scene.pop(0) if len(scene) > 1 else scene[0]

    graph.camera(
        "shelf/image", views(), 20, stamp_ns=itertools.count(10**9, 10**8).__next__, before=publish_odometry
    )
    until(lambda: len(counters[-1].objects) == len(CEREAL.stock), "the stock")
    assert not graph.node.count_subscribers("oakd/rgb/preview/image_raw")

    speeds_m_s.append(0.3)
    until(lambda: counters[-1].suspended)
    assert all(counter.suspended and not counter.objects for counter in more(counters, 3))

    assert graph.set_parameter("motion_node", "counter_fixed", True).successful
    until(lambda: len(counters[-1].objects) == len(CEREAL.stock), "the stock again")
    known = len(counters)
    scene.extend(CEREAL.draw(tenths / 10) for tenths in range(10, 45))

    def events():
        return [
            (one.name, one.action) for c in counters for one in c.objects if one.action > Action.UNCHANGED
        ]

    assert until(events) == [("bowl", Action.MOVE)]
    assert not any(counter.suspended for counter in counters[known:])
