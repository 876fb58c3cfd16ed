import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes.answers import accident, breakfast, counter_at, header, people_during, person, timed, timeline_of

from har_nodes.records import Event, EventKind, People
from har_nodes.views.style import clock_text
from har_nodes.views.summary import MAX_LINES, summarize, write_episodes


def rows(timeline):
    return [(one.start_s, one.end_s, one.label, one.person_id) for one in timeline.episodes]


def test_a_fall_is_told_between_an_entry_and_the_last_moment_in_view():
    lines = [" ".join(line.split()) for line in summarize("hall.mp4", timeline_of(accident())).splitlines()]
    assert lines[1:5] == [
        "0:01.3 person 1 person_entered",
        "0:04.0 person 1 fall",
        "0:07.0 person 1 person_up",
        "0:09.0 person 1 person_left",
    ]
    assert "On the floor: fall x1" in lines


def test_a_breakfast_is_told_in_order():
    assert summarize("breakfast.mp4", timeline_of(breakfast())).splitlines() == [
        "breakfast.mp4: 12.0 s",
        "0:00.0 to 0:02.0   person 1   walking",
        "0:02.0 to 0:10.0   person 1   sitting",
        "0:03.0 to 0:08.0   person 1   eating",
        "0:04.0             counter    cup added",
        "0:05.0 to 0:09.0   recipe     coffee",
        "0:09.0             counter    cup removed",
        "Activities: eating 5.0 s",
        "Postures: sitting 8.0 s, walking 2.0 s",
        "Counter: cup added x1, cup removed x1",
        "Recipes: coffee 4.0 s",
    ]


@pytest.mark.parametrize(("people", "words"), [((), "nobody in view"), ((person(),), "the model is sure of")])
def test_a_summary_without_activities_says_why(people, words):
    assert words in summarize("x", timeline_of(people_during(0, 1, *people)))


def test_two_people_keep_their_own_episodes():
    one, two = person("eating"), person("eating", person_id=2)
    records = people_during(0, 1, one) + people_during(1, 2, two, one) + people_during(2, 3.1, two)
    assert rows(timeline_of(records)) == [(0, 2, "eating", 1), (1, 3, "eating", 2)]


def test_time_without_input_belongs_to_no_episode():
    records = people_during(0, 1.1, person("eating")) + people_during(30, 31.1, person("eating"))
    assert rows(timeline_of(records)) == [(0, 1, "eating", 1), (30, 31, "eating", 1)]


def test_each_missing_item_is_an_episode():
    event = Event(header(0), EventKind.ITEM_MISSING, "cereal", items=("milk", "spoon"))
    assert [row[2] for row in rows(timeline_of([event]))] == ["milk missing", "spoon missing"]


@pytest.mark.parametrize(
    ("people_s", "counter_s", "expected_s"),
    [
        pytest.param([1.7e9, 1.7e9 + 1, 1.7e9 + 2], 1.7e9 + 1.5, [0, 1, 2, 1.5], id="dates"),
        pytest.param([50, 54, 50, 53], 52, [0, 4, 4, 7, 6], id="a looped bag"),
        pytest.param([1.7e9, 1.7e9 + 3], 12, [0, 3, 3], id="a second camera on another clock"),
    ],
)
def test_times_count_from_the_start(people_s, counter_s, expected_s):
    records = [*(People(header(stamp_s)) for stamp_s in people_s), counter_at(counter_s, "cup", "ADD")]
    assert [time_s for _, time_s in timed(records)] == expected_s


@given(st.lists(st.floats(0, 2e9), min_size=1))
def test_no_episode_runs_backward(stamps_s):
    labels = ("eating", "", "calling")
    records = [People(header(stamp_s), (person(labels[n % 3]),)) for n, stamp_s in enumerate(stamps_s)]
    timeline = timeline_of(records)
    assert len(timeline.episodes) == len(stamps_s)
    assert all(0 <= one.start_s <= one.end_s <= timeline.duration_s for one in timeline.episodes)


def test_a_long_replay_keeps_totals_and_a_short_summary():
    records = [People(header(n), (person(("eating", "calling")[n % 2], "sitting"),)) for n in range(2001)]
    timeline = timeline_of(records, MAX_LINES)
    lines = summarize("x", timeline).splitlines()
    assert len(timeline.episodes) == MAX_LINES
    assert lines == summarize("x", timeline_of(records)).splitlines()
    assert lines[-3].startswith("... and 1977 more")
    assert lines[-2] == "Activities: eating 1000.0 s, calling 1000.0 s"


@pytest.mark.parametrize(
    ("label", "cell"),
    [("=1+1", "'=1+1"), ("@a", "'@a"), (" -2", "' -2"), ('a,"b"\nc', 'a,"b"\nc'), ("é", "é")],
)
def test_a_label_stays_text_in_a_spreadsheet(tmp_path, label, cell):
    write_episodes(tmp_path / "out.csv", timeline_of(people_during(0, 1.1, person(label))))
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.DictReader(file)) == [
            {"start": "0.000", "end": "1.000", "label": cell, "kind": "activity", "person_id": "1"}
        ]


def test_a_label_cannot_steer_the_terminal():
    text = summarize("x", timeline_of(people_during(0, 1, person("a\x1b[2J\nb"))))
    assert "a\\x1b[2J\\nb" in text
    assert "\x1b" not in text


@pytest.mark.parametrize(("time_s", "text"), [(0, "0:00.0"), (59.96, "1:00.0"), (3675.3, "1:01:15.3")])
def test_times_read_like_a_players(time_s, text):
    assert clock_text(time_s) == text
