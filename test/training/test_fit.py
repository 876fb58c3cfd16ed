from dataclasses import replace

import numpy as np
import pytest
from scenes.stick_people import changed, clips, frame, perform

from har_nodes.errors import HarError
from har_nodes.recordings.clips import Clip
from har_nodes.training.fit import Options, refit, train
from har_nodes.training.folds import MOST_HELD_ROWS, Sample, deal
from har_nodes.training.rows import clip_rows
from har_nodes.training.scoring import answers, score_clips

CLIPS = clips()
STRANGERS = clips(people=[8, 9])
PAPER = Options(features="paper")


def renamed(clip, names):
    return replace(clip, observations=[replace(record, joint_names=names) for record in clip.observations])


@pytest.mark.parametrize(
    ("training", "options"),
    [
        pytest.param(CLIPS, Options(), id="default"),
        pytest.param(CLIPS, Options(in_meters=True), id="meters"),
        pytest.param(CLIPS, PAPER, id="paper"),
        pytest.param(CLIPS, replace(PAPER, solver="algorithm1"), id="algorithm 1"),
        pytest.param(CLIPS, replace(PAPER, lambda1=0, lambda2=0), id="no norm"),
        pytest.param(CLIPS, Options(objects=["never seen"]), id="constant features"),
        pytest.param(clips(people=[0]), Options(), id="one recording of each"),
        pytest.param(clips(people=range(8), duration_s=0.1), Options(), id="photos"),
    ],
)
def test_strangers_are_recognized(training, options):
    scores, _ = score_clips(train(training, options), STRANGERS)
    assert scores.clip_accuracy == 1
    assert scores.frame_accuracy > 0.95


def test_any_named_joints_can_be_trained_on():
    names = tuple(f"marker {index}" for index in range(17))
    model = train(renamed(clip, names) for clip in CLIPS)
    assert score_clips(model, [renamed(clip, names) for clip in STRANGERS])[0].clip_accuracy == 1


def test_one_class_is_told_from_everything_else():
    model = train(clips(["calling"], people=[0]))
    labels = [list(answers(model, perform(activity)))[-1].label for activity in ("calling", "cheering")]
    assert labels == ["calling", ""]


def test_nan_frames_are_left_out():
    broken = [
        replace(
            clip,
            observations=changed(clip.observations[:9], joints_px=lambda px: px * np.nan)
            + clip.observations[9:],
        )
        for clip in CLIPS
    ]
    model = train(broken)
    assert sum(model.activity.statistics.class_weights.values()) == pytest.approx(9 * 31)
    assert score_clips(model, STRANGERS)[0].clip_accuracy == 1


@pytest.mark.parametrize(
    ("training", "message"),
    [
        ([], "nobody was seen"),
        ([*CLIPS, replace(CLIPS[0], label="no_person")], "no_person is a state"),
        ([*CLIPS, Clip("empty.mp4", "dancing", [frame(0)])], "no joints were seen in dancing"),
        (
            [*CLIPS, renamed(replace(CLIPS[0], source="odd.jsonl"), tuple("abcdefghijklmnopq"))],
            "odd.jsonl: .* read",
        ),
    ],
)
def test_data_that_cannot_be_trained_on_is_named(training, message):
    with pytest.raises(HarError, match=message):
        train(training, PAPER)


def test_a_given_lambda_is_kept_and_a_large_one_drops_joints_exactly():
    model = train(CLIPS, replace(PAPER, lambda1=20))
    used = model.activity.weights.reshape(17, -1).any(axis=1)
    assert model.activity.lambda1 == pytest.approx(20)
    assert {joint for joint, kept in zip(model.features.joints, used, strict=True) if kept} <= {
        "left_elbow",
        "left_wrist",
    }
    assert used.any()


def test_a_label_is_added_from_the_statistics_alone():
    model = train(CLIPS)
    statistics = model.activity.statistics.copy()
    statistics.add(clip_rows(model.features, *clips(["cheering"], people=[0])).x, "cheering", 3.0)
    taught = replace(model, activity=refit(model.features, model.activity, statistics))
    assert score_clips(taught, [*STRANGERS, *clips(["cheering"], people=[9])])[0].clip_accuracy == 1
    assert model.activity.statistics.labels == ("resting", "calling", "waving")


def test_folds_never_split_a_person_and_hold_few_rows():
    samples = (
        Sample(np.full((900, 1), index % 6, np.float32), "ab"[index % 2], str(index % 6))
        for index in range(60)
    )
    folds = deal(samples, 1)
    assert sorted(person for fold in folds for person in np.unique(fold.held.x)) == list(range(6))
    assert sum(fold.statistics.gram.weight for fold in folds) == pytest.approx(54000)
    assert all(MOST_HELD_ROWS / 2 <= len(fold.held.x) <= MOST_HELD_ROWS for fold in folds)
