import itertools
from dataclasses import replace

import pytest
from scenes.actors import act

from har_nodes.errors import HarError
from har_nodes.records import Skeletons
from har_nodes.teaching.recorder import Recorder


def test_a_looped_bag_is_recorded_for_the_time_that_it_plays():
    recording = Recorder(5).record(itertools.cycle(act("flying", duration_s=2)))
    assert 51 <= sum(isinstance(record, Skeletons) for record in recording) <= 54


def test_three_seconds_are_refused_before_they_are_recorded():
    with pytest.raises(HarError, match="too short"):
        Recorder(3)


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([], "nothing came"),
        (act("flying", duration_s=1), "stopped after 0.9 s"),
        (
            [replace(one, skeletons=()) for one in act("flying", duration_s=9) if isinstance(one, Skeletons)],
            "0%",
        ),
    ],
    ids=["silence", "cut short", "empty room"],
)
def test_a_recording_that_shows_too_little_names_the_cause(records, cause):
    with pytest.raises(HarError, match=cause):
        Recorder(8).record(records)
