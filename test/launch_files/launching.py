"""What the launch_testing tests share. They skip wherever launch_testing cannot be imported."""

import tempfile
from pathlib import Path

import pytest

launch_testing = pytest.importorskip(
    "launch_testing", reason="needs launch_testing, which comes with a ROS install"
)

from ament_index_python import get_package_share_path
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_testing.actions import ReadyToTest
from ros_harness import Graph

WEIGHTS = Path(__file__).parents[2] / "build" / "test-weights"


class Stage:
    """A private ROS domain and a scratch folder. Make it before the launch, which inherits the domain."""

    def __init__(self):
        self._scratch, self._environment = tempfile.TemporaryDirectory(), pytest.MonkeyPatch()
        self.folder = Path(self._scratch.name)
        self._environment.setenv("HAR_HOME", str(self.folder))
        self.graph = Graph(self.folder, self._environment)

    def launch(self, file_name, **arguments):
        source = PythonLaunchDescriptionSource(
            str(get_package_share_path("har_nodes") / "launch" / file_name)
        )
        included = IncludeLaunchDescription(
            source, launch_arguments=[(k, str(v)) for k, v in arguments.items()]
        )
        return LaunchDescription([included, ReadyToTest()]), {"stage": self}

    def close(self):
        self.graph.close()
        self._environment.undo()
        self._scratch.cleanup()
