"""har.launch.py in a robot's own launch file, beside a driver whose arguments have the same names."""

import shutil
import time

import pytest
from ros_harness import until

from har_nodes.records import Activity

pytestmark = pytest.mark.skipif(
    not shutil.which("ros2"), reason="needs `ros2`, which comes with a ROS install"
)

DRIVER = """<launch>
  <arg name="model" default="standard"><choice value="standard"/><choice value="lite"/></arg>
  <arg name="camera" default="oakd_pro"/>
  <arg name="params_file" default="/nowhere/$(var camera).yaml"/>
  <log message="driver has $(var model) $(var params_file)"/>
  <executable cmd="sleep 300" name="driver"/>
</launch>"""


def start(graph, folder, *parts, arguments=()):
    (folder / "driver.launch.xml").write_text(DRIVER)
    (folder / "robot.launch.xml").write_text(f"<launch>{''.join(parts)}</launch>")
    return graph.start("ros2", "launch", folder / "robot.launch.xml", *arguments)


def driver(folder):
    return f'<include file="{folder}/driver.launch.xml"/>'


def ours(**arguments):
    passed = "".join(f'<arg name="{name}" value="{value}"/>' for name, value in arguments.items())
    return f'<include file="$(find-pkg-share har_nodes)/launch/har.launch.py">{passed}</include>'


@pytest.mark.parametrize("order", [1, -1], ids=["driver first", "ours first"])
@pytest.mark.parametrize("passed", [{}, {"camera": "turtlebot4"}], ids=["bare", "with a camera"])
def test_both_keep_their_own_arguments_in_either_order(graph, tmp_path, order, passed):
    answers = graph.collect(Activity)
    parts = [driver(tmp_path), ours(nodes="motion,fusion", **passed)][::order]
    launch = start(graph, tmp_path, *parts, '<log message="then $(var camera)"/>', arguments=["model:=lite"])
    until(lambda: answers)
    if passed:
        until(lambda: graph.node.count_subscribers("oakd/rgb/preview/image_raw"))
    assert "driver has lite /nowhere/oakd_pro.yaml" in launch.output
    assert "then oakd_pro" in launch.output
    assert "process has died" not in launch.output


def test_parents_namespace_counts_once_and_a_preset_on_its_command_line_reaches_us(graph, tmp_path):
    group = f'<group><push-ros-namespace namespace="$(var namespace)"/>{ours(nodes="motion")}</group>'
    start(graph, tmp_path, group, arguments=["namespace:=robot", "camera:=turtlebot3"])
    until(lambda: graph.node.count_subscribers("/robot/camera/image_raw"))


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"model": "gone.npz", "composed": "false"}, "gone.npz: No such file"),
        ({"params_file": "gone.yaml"}, "gone.yaml"),
        ({"namespace": "my robot"}, "namespace must not contain"),
    ],
)
def test_our_configuration_error_ends_our_processes_and_not_the_parents(graph, tmp_path, mistake, cause):
    launch = start(graph, tmp_path, driver(tmp_path), ours(nodes="motion,fusion", **mistake))
    launch.says(cause)
    until(lambda: len(launch.children()) == 1, "only the driver")
    time.sleep(2.5)  # Longer than the delay of a restart.
    assert [(child / "comm").read_text() for child in launch.children()] == ["sleep\n"]
    assert launch.output.count("process started") == (3 if "model" in mistake else 1)
    assert "Traceback" not in launch.output
