import numpy as np
import pytest

from har_nodes.records import Skeletons
from har_nodes.research.benchmarks.classifier import Benchmark, read_benchmark


def test_cad120_is_recognized_for_each_person_left_out(data):
    clips, splits = read_benchmark("cad120", data / "cad120")
    scores = Benchmark(clips, splits).scores()
    # The set has 65,133 frames, of which 13 show no joint.
    assert (len(scores.predictions), scores.frames.total()) == (124, 65120)
    assert scores.clip_accuracy >= 0.9
    assert scores.frame_accuracy >= 0.8


@pytest.mark.parametrize(
    ("name", "folder", "count", "first_test"),
    [("cad60-six", "cad60", 24, {"1"}), ("msr", "msr_daily_activity3d", 320, {"2", "4", "6", "8", "10"})],
)
def test_skeletons_are_upright_meters_with_their_true_sides(data, name, folder, count, first_test):
    clips, splits = read_benchmark(name, data / folder)
    assert (len(clips), set(splits[0].test)) == (count, first_test)
    frames: list[Skeletons] = [clip.observations[0] for clip in clips]
    places = np.median([frame.skeletons[0].joints_m for frame in frames], axis=0)
    joints = dict(zip(frames[0].joint_names, places, strict=True))
    assert 0.4 < joints["left_hip"][1] - joints["head"][1] < 0.8
    assert joints["left_shoulder"][0] > joints["right_shoulder"][0]
