"""A Fast DDS discovery server, as TurtleBot 4s often use. Its clients see only the topics they use."""

import sys

from bag_writing import write_bag
from hosts import new_host
from ros_harness import HAR

from har_nodes.demo.drawn_counter import CEREAL
from har_nodes.ros.player import CAMERA

SERVER_PROFILE = """<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="server" is_default_profile="true"><rtps>
    <prefix>44.53.00.5f.45.50.52.4f.53.49.4d.41</prefix>
    <builtin>
      <discovery_config><discoveryProtocol>SERVER</discoveryProtocol></discovery_config>
      <metatrafficUnicastLocatorList>
        <locator><udpv4><address>127.0.0.1</address><port>11811</port></udpv4></locator>
      </metatrafficUnicastLocatorList>
    </builtin>
  </rtps></participant>
</profiles>"""
SERVER = "import rclpy; rclpy.init(); rclpy.spin(rclpy.create_node('server'))"
LISTENER = """
from har_nodes.records import Counter
from har_nodes.ros.listen import listen
print("objects:", len(next(counter for counter in listen(Counter) if counter).objects))
"""


def test_named_camera_works_through_the_user_s_discovery_server_and_only_there(tmp_path):
    bag = write_bag(tmp_path / "bag", [frame for frame in CEREAL.frames() if frame.header.stamp_s < 1.4])
    with new_host("robot") as robot:
        robot.call(through_a_server, tmp_path, bag)


def through_a_server(graph, bag):
    (profile := graph.folder / "server.xml").write_text(SERVER_PROFILE)
    graph.start("env", f"FASTRTPS_DEFAULT_PROFILES_FILE={profile}", sys.executable, "-c", SERVER)
    client = ("env", "ROS_DISCOVERY_SERVER=127.0.0.1:11811")
    graph.start(
        *client, *HAR, "run", "--nodes", "motion", "--ros-args", "-p", f"image_topic:={CAMERA.color_topic}"
    )
    graph.start(*client, *HAR, "play", bag, "--loop")
    graph.start(*client, sys.executable, "-c", LISTENER).says("objects:")
    assert graph.node.get_node_names() == ["tester"]
