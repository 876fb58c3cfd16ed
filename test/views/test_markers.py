from pathlib import Path

import numpy as np
import pytest
import yaml
from scenes.answers import body, header, person

from har_nodes.records import Evidence, People, Point, Skeletons
from har_nodes.views.markers import describe_people

EATER = person("eating", "sitting", position=Point(0.5, 0, 3), evidence=(Evidence(name="right_wrist"),))
PEOPLE = People(header(1), (EATER, person("calling", person_id=2)))


def describe(*bodies):
    markers = describe_people(PEOPLE, Skeletons(header(1), skeletons=bodies))
    assert all(np.isfinite(marker.points_m).all() and marker.person_id == 1 for marker in markers)
    return {marker.namespace: marker for marker in markers}


def test_without_a_skeleton_a_person_is_a_place_and_a_label():
    markers = describe()
    assert list(markers) == ["position", "label"]
    assert markers["position"].points_m.tolist() == [[0.5, 0, 3]]
    assert markers["label"].text == "#1 eating 87%\nsitting"


def test_with_depth_the_bones_are_the_measured_ones_but_for_holes():
    joints_m = np.arange(51, dtype=np.float32).reshape(17, 3)
    whole = describe(body(joints_m=joints_m.copy()))
    joints_m[15] = np.nan
    assert whole["evidence"].points_m.tolist() == [[30, 31, 32]]
    assert len(describe(body(joints_m=joints_m))["skeleton"].points_m) == len(whole["skeleton"].points_m) - 2


@pytest.mark.parametrize("height_px", [100, 900])
def test_without_depth_a_flat_figure_of_life_size_stands_under_the_label(height_px):
    markers = describe(body(height_px=height_px))
    points_m = markers["skeleton"].points_m
    assert 1.3 < np.ptp(points_m[:, 1]) < 1.9
    assert set(points_m[:, 2]) == {3}
    assert markers["label"].points_m[0, 1] < points_m[:, 1].min()


def test_the_message_replaces_all_earlier_markers_and_can_be_sent():
    serialization = pytest.importorskip("rclpy.serialization", reason="needs ROS")
    from std_msgs.msg import Header
    from visualization_msgs.msg import Marker, MarkerArray

    from har_nodes.ros.displays import marker_array

    sent = marker_array(Header(frame_id="optical"), PEOPLE, Skeletons(header(1), skeletons=(body(),)))
    clear, *markers = serialization.deserialize_message(
        serialization.serialize_message(sent), MarkerArray
    ).markers
    assert clear.action == Marker.DELETEALL
    assert [(marker.ns, marker.type) for marker in markers] == [
        ("position", Marker.SPHERE_LIST),
        ("skeleton", Marker.LINE_LIST),
        ("evidence", Marker.SPHERE_LIST),
        ("label", Marker.TEXT_VIEW_FACING),
    ]
    assert all(one.header.frame_id == "optical" and one.color.a == 1 and one.lifetime.sec for one in markers)
    assert (markers[-1].pose.position.z, markers[-1].scale.z > 0) == (3, True)


def test_the_rviz_config_listens_to_both_views():
    config = yaml.safe_load((Path(__file__).parents[2] / "config" / "har.rviz").read_text())
    topics = [
        display["Topic"] for display in config["Visualization Manager"]["Displays"] if "Topic" in display
    ]
    assert {topic["Value"]: topic["Reliability Policy"] for topic in topics} == {
        "har/markers": "Reliable",
        "har/debug_image": "Best Effort",
    }
