import unittest

import pytest
from launch_files.launching import WEIGHTS, Stage, launch_testing
from ros_harness import until
from sample_photo import street_photo

from har_nodes.records import Activity, Objects, RecipeScores, State


@pytest.mark.launch_test
@launch_testing.parametrize("composed, processes", [("true", 1), ("false", 5)])
def generate_test_description(composed, processes):
    return Stage().launch(
        "har.launch.py", camera="turtlebot4", namespace="robot", weights=WEIGHTS, composed=composed
    )


class TestRunning(unittest.TestCase):
    def test_images_become_activities(self, stage):
        activities, objects, recipes = (
            stage.graph.collect(kind, "/robot") for kind in (Activity, Objects, RecipeScores)
        )
        _, stamps = stage.graph.camera("/robot/oakd/rgb/preview/image_raw", [street_photo()])
        until(lambda: objects and recipes and activities and activities[-1].state >= State.UNKNOWN)
        self.assertIn(activities[-1].header.stamp_ns, stamps)


@launch_testing.post_shutdown_test()
class TestAfterwards(unittest.TestCase):
    def test_every_process_ends_cleanly(self, stage, proc_info, processes):
        stage.close()
        self.assertEqual(len(proc_info.process_names()), processes)
        launch_testing.asserts.assertExitCodes(proc_info)
