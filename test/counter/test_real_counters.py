"""Whole runs: real clips through the real networks, and from photos of objects to the missing item."""

from itertools import islice

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from scenes.filming import edited, events, noise, watch, wood

from har_nodes.cli.enroll import command as enroll
from har_nodes.counter.naming.gallery import Gallery
from har_nodes.counter.watcher import CounterSettings, CounterWatcher
from har_nodes.demo.drawn_counter import CEREAL, SHAPES, drawn_views
from har_nodes.fusion.pipeline import Pipeline, replay
from har_nodes.recipes.book import RecipeBook
from har_nodes.recipes.scorer import RecipeScorer, RecipeSettings
from har_nodes.recordings.video import read_video
from har_nodes.records import Action, Counter, RecipeScores
from har_nodes.research.benchmarks.tabletop import TimedAction, labelled_actions, reported_actions, score


def test_tabletop_events_are_found(data, weights):
    folder, scores = data / "tabletop_video", {}
    for clip, labels in labelled_actions(folder).items():
        counters = (each for each in replay(folder / clip, weights=weights) if isinstance(each, Counter))
        scores[clip] = score(labels, reported_actions(counters))
    assert sum(len(each.found) for each in scores.values()) >= 11
    assert sum(len(each.false) for each in scores.values()) <= 1
    assert [each.name for each in scores["bottle-detection.mp4"].found] == ["bottle"] * 8


@pytest.mark.parametrize(
    ("clip", "gamma", "action", "end_s"),
    [("bottle-detection", 0.6, Action.REMOVE, 7.3), ("orion_rearrange", 1.6, Action.MOVE, 3.4)],
    ids=["flicker at the picture's edge", "a hard shadow beside the mug"],
)
def test_light_does_not_hold_an_event_back(data, weights, clip, gamma, action, end_s):
    tones = (255 * np.linspace(0, 1, 256) ** gamma).astype(np.uint8)
    frames = islice(read_video(data / "tabletop_video" / f"{clip}.mp4"), round(30 * (end_s + 1.5)))
    pipeline = Pipeline(weights=weights)
    toned = edited(frames, lambda image, _: cv2.LUT(image, tones))
    counters = (each for frame in toned for each in pipeline.update(frame) if isinstance(each, Counter))
    assert [each.action for each in reported_actions(counters)] == [action]


def test_real_events_are_the_same_at_30_and_10_frames_a_second(data):
    frames = list(read_video(data / "tabletop_video" / "ms_gpt4v_can.mp4"))
    assert events(watch(frames, False)) == events(watch(frames[::-3][::-1], False)) == [("MOVE", "")]


@pytest.mark.parametrize("clip", ["s3_19", "fall_s1_15"])
def test_person_in_a_room_gives_no_event_and_no_recipe(data, weights, clip):
    records = replay(data / "home_video" / f"{clip}.mp4", weights=weights)
    kept = [each for each in records if isinstance(each, Counter | RecipeScores)]
    assert len(kept) > 20
    assert reported_actions(each for each in kept if isinstance(each, Counter)) == []
    assert not any(each.recipe for each in kept if isinstance(each, RecipeScores))


def test_score_matches_each_report_once():
    labels = [TimedAction(5, Action.REMOVE), TimedAction(5, Action.REMOVE), TimedAction(9, Action.ADD)]
    reported = [TimedAction(6, Action.REMOVE), TimedAction(9, Action.MOVE), TimedAction(11, Action.ADD)]
    result = score(labels, reported)
    assert (result.found, result.missed, result.false) == (reported[:1], labels[1:], reported[1:])


def test_from_photos_to_the_missing_milk(tmp_path):
    for name in ("cereal", "milk", "bowl", "spoon", "coffee", "cup", "juice"):
        (folder := tmp_path / name).mkdir()
        for index, (image, _) in enumerate(drawn_views(SHAPES[name])):
            cv2.imwrite(str(folder / f"{index}.png"), image)
        assert CliRunner().invoke(enroll, [name, str(folder)], catch_exceptions=False).exit_code == 0
    watcher = CounterWatcher(CounterSettings(), Gallery.load(None), None)
    scorer = RecipeScorer(RecipeBook.load(None), RecipeSettings())
    counters = list(filter(None, map(watcher.update, edited(CEREAL.frames(), wood, noise))))
    scores = [scorer.update(counter) for counter in counters]

    assert events(counters) == [(event.action.name, event.name) for event in CEREAL.events()]
    assert {each.recipe for each in scores if each.header.stamp_s < 3} == {""}
    assert {(each.recipe, each.missing) for each in scores if 8 < each.header.stamp_s < 14} == {
        ("cereal", ("milk",))
    }
    assert {(each.recipe, each.missing) for each in scores if each.header.stamp_s > 17} == {("cereal", ())}
