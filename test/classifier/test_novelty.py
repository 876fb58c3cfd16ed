from dataclasses import replace

import numpy as np
import pytest
from scenes.stick_people import clips

from har_nodes.classifier.novelty import NEW_RULE, Episode
from har_nodes.training.fit import refit, train
from har_nodes.training.rows import Rows
from har_nodes.training.scoring import reported_labels


@pytest.fixture(scope="module")
def model():
    return train(clips())


@pytest.mark.parametrize("rate_hz", [5, 30])
@pytest.mark.parametrize(
    ("rival", "duration_s", "leader"), [(1.0, 0.4, 0), (0.6, 10, 0), (1.0, 1, 1), (0.8, 3, 1)]
)
def test_only_a_clear_and_lasting_rival_starts_a_new_episode(rival, duration_s, leader, rate_hz):
    episode = Episode(NEW_RULE)
    episode.update(0, np.zeros(1), np.array([1.0, 0.0]))
    for _ in range(round(duration_s * rate_hz)):
        episode.update(1 / rate_hz, np.ones(1), np.array([1 - rival, rival]))
    assert episode.leader == leader


def test_a_long_untaught_look_alike_does_not_hide_the_activity_that_follows(model):
    head = model.activity
    usual = head.class_means[1]
    aside = np.random.default_rng(0).normal(size=len(usual))
    aside -= head.weights @ np.linalg.lstsq(head.weights, aside, rcond=None)[0]
    unusual = usual + aside * 10 * head.limit(1) / np.sqrt(aside**2 @ head.precisions)
    rows = Rows(np.repeat([unusual, usual], [600, 80], axis=0), np.arange(680) / 10)
    reported = reported_labels(head, rows)
    assert (set(reported[:600]), reported[-1]) == ({"unknown"}, head.labels[1])


def test_an_activity_that_people_do_in_more_ways_gets_a_wider_limit():
    odd = [replace(clip, label="waving") for clip in clips(["cheering"], people=[7])]
    widths = train([*clips(), *odd]).activity.widths
    assert widths["waving"] > 1.1 * max(widths["calling"], widths["resting"])


def test_teaching_keeps_the_limits_and_their_rule(model):
    head = replace(model.activity, rule=NEW_RULE._replace(memory_s=7.0))
    taught = refit(model.features, head, head.statistics)
    assert (taught.rule, taught.widths) == (head.rule, head.widths)
