import unittest

import pytest
from bag_writing import write_bag
from launch_files.launching import WEIGHTS, Stage, launch_testing
from ros_harness import until
from sample_photo import street_photo

from har_nodes.records import Activity, Frame, Header, State

STAMPS_NS = [(500 + index) * 200_000_000 for index in range(15)]


@pytest.mark.launch_test
def generate_test_description():
    stage = Stage()
    write_bag(
        stage.folder / "street", [Frame(Header(stamp_ns, "camera"), street_photo()) for stamp_ns in STAMPS_NS]
    )
    return stage.launch("replay.launch.py", bag=stage.folder / "street", weights=WEIGHTS)


class TestRunning(unittest.TestCase):
    def test_bag_is_answered_with_its_own_stamps(self, stage):
        activities = stage.graph.collect(Activity)
        until(lambda: STAMPS_NS[-1] in [activity.header.stamp_ns for activity in activities])
        answered = {activity.header.stamp_ns for activity in activities if activity.state >= State.UNKNOWN}
        self.assertLessEqual(answered, set(STAMPS_NS))
        self.assertGreaterEqual(len(answered), 5)

    def test_player_ends_by_itself(self, proc_info):
        proc_info.assertWaitForShutdown("player", timeout=30)


@launch_testing.post_shutdown_test()
class TestAfterwards(unittest.TestCase):
    def test_every_process_ends_cleanly(self, stage, proc_info):
        stage.close()
        launch_testing.asserts.assertExitCodes(proc_info)
