import numpy as np
import pytest
from scenes.stick_people import clips, perform

from har_nodes.recordings.clips import Clip
from har_nodes.research.benchmarks.classifier import Benchmark, Split
from har_nodes.research.benchmarks.decision_tables import decision_figures
from har_nodes.training.fit import Options, train
from har_nodes.training.rows import clip_rows
from har_nodes.training.scores import Scores, calibration_error
from har_nodes.training.scoring import answers, reported_labels


def test_scores_per_class_agree_with_scikit_learn():
    metrics = pytest.importorskip("sklearn.metrics", reason="needs the `baselines` extra")
    values, scores = np.random.default_rng(0).random((3, 50, 3)), Scores()
    for label, frames in zip("abc", values, strict=True):
        scores.add(Clip(label, label, []), "abc", frames)
    expected = metrics.precision_recall_fscore_support(np.repeat(range(3), 50), values.argmax(axis=2).ravel())
    classes = scores.to_json()["classes"]
    for name, column in zip(("precision", "recall", "f1", "frames"), expected, strict=True):
        assert [classes[label][name] for label in "abc"] == pytest.approx(column)


def test_a_clip_with_nobody_in_it_is_a_miss():
    scores = Scores()
    scores.add(Clip("empty.jpg", "a", []), "ab", np.zeros((0, 2)))
    scores.add(Clip("good.jpg", "a", []), "ab", np.array([[1.0, 0]]))
    assert (scores.frame_accuracy, scores.clip_accuracy) == (0.5, 0.5)
    assert scores.predictions[0] == {"source": "empty.jpg", "truth": "a", "label": "no_person"}


def test_calibration_error_weighs_each_bins_gap_by_its_frames():
    confidences, right = np.array([1.0, 1.0, 0.55, 0.55]), np.array([True, False, True, False])
    assert calibration_error(confidences, right) == pytest.approx((0.5 + 0.05) / 2)


def test_scoring_reports_what_the_running_system_does():
    model = train(clips(), Options(features="paper"))
    records = [
        one
        for index, name in enumerate(("calling", "cheering", "resting"))
        for one in perform(name, start_s=4 * index)
    ]
    offline = reported_labels(model.activity, clip_rows(model.features, Clip("", "", records)))
    assert offline == [one.label or "unknown" for one in answers(model, records)]
    assert {"calling", "unknown", "resting"} <= set(offline)


def test_a_test_person_changes_nothing_in_their_own_model():
    def head(test_clips):
        split = Split(("0", "1"), ("2",))
        return Benchmark([*clips(people=[0, 1]), *test_clips], [split], Options(features="paper")).head(split)

    one, other = head(clips(people=[2])), head(clips(["cheering"], people=[2], duration_s=9))
    np.testing.assert_array_equal(one.weights, other.weights)
    assert (one.sharpness, one.max_distance) == (other.sharpness, other.max_distance)


def test_clean_changes_are_counted_as_none_spurious():
    every = clips(["resting", "calling", "pointing", "cheering"], people=range(4), rate_hz=30, duration_s=3)
    options = Options(features="paper", kept_share=1)
    figures = decision_figures(Benchmark(every, [Split(("0", "1", "2"), ("3",))], options))
    assert figures["Spurious label changes a minute"] == 0
    assert 0.4 < figures["Median seconds to follow a real change"] < 1.5
    assert figures["Frames of left-out activities that are UNKNOWN"] == 0
