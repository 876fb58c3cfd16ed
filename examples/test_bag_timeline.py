"""For your own CI: launch_test test_bag_timeline.py bag:=breakfast_bag labels:=labels.csv"""

import unittest

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess
from launch.substitutions import LaunchConfiguration
from launch_ros.substitutions import ExecutableInPackage
from launch_testing import post_shutdown_test
from launch_testing.actions import ReadyToTest
from launch_testing.asserts import assertExitCodes
from launch_testing.util import KeepAliveProc


def generate_test_description():
    har = ExecutableInPackage("har", "har_nodes")
    bag, labels = LaunchConfiguration("bag"), LaunchConfiguration("labels")
    replay = ExecuteProcess(cmd=[har, "replay", bag, "--expect", labels, "--tolerance", "1"], output="screen")
    arguments = [DeclareLaunchArgument("bag"), DeclareLaunchArgument("labels")]
    return LaunchDescription([*arguments, replay, KeepAliveProc(), ReadyToTest()]), {"replay": replay}


class TestReplay(unittest.TestCase):
    def test_the_replay_ends(self, proc_info, replay):
        proc_info.assertWaitForShutdown(replay, timeout=600)


@post_shutdown_test()
class TestTimeline(unittest.TestCase):
    def test_the_timeline_is_as_labelled(self, proc_info, replay):
        assertExitCodes(proc_info, process=replay)
