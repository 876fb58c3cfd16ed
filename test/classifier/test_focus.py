from dataclasses import replace

import numpy as np
import pytest
from scenes.answers import body

from har_nodes.classifier.focus import Focus
from har_nodes.records import Skeleton


def by_range(person_id, range_m):
    return Skeleton(person_id, position_m=np.array([0, 0, range_m]))


def by_size(person_id, range_m):
    return Skeleton(person_id, box_px=np.array([0, 0, 100, 300]) / range_m)


@pytest.mark.parametrize("person", [by_range, by_size])
@pytest.mark.parametrize(
    ("second_ranges_m", "expected"),
    [
        ([3.0, 1.9, 1.8, 1.9, 1.8], [1, 1, 1, 1, 1]),
        ([3.0, 1.0, 3.0, 1.0, 3.0], [1, 1, 1, 1, 1]),
        ([3.0, 1.0, 1.0, 1.0, 2.1], [1, 1, 1, 2, 2]),
        ([1.0, None, 1.9, 1.9, 1.9], [2, 1, 1, 1, 1]),
    ],
    ids=["barely nearer", "passing by", "clearly nearer", "leaving"],
)
def test_nearest_person_keeps_the_place_until_clearly_displaced(person, second_ranges_m, expected):
    focus = Focus()
    images = [[person(1, 2.0)] + ([person(2, range_m)] if range_m else []) for range_m in second_ranges_m]
    assert [focus.update(people, 0.5 * index).id for index, people in enumerate(images)] == expected


def test_someone_who_has_moved_comes_before_a_nearer_figure_that_only_the_camera_moves():
    focus, chosen = Focus(), []
    for step in range(20):
        portrait, man = body(1, 200 + 9 * step, height_px=300 + 5 * step), body(2, 500, height_px=150)
        raised_px = man.joints_px.copy()
        raised_px[9, 1] -= 5 * step
        chosen.append(focus.update([portrait, replace(man, joints_px=raised_px)], 0.1 * step).id)
    assert (chosen[0], chosen[-1]) == (1, 2)
