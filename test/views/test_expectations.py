import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes.answers import accident, breakfast, counter_at, header, people_during, person, timeline_of

from har_nodes.recordings.spans import Span, read_spans
from har_nodes.records import People
from har_nodes.views.expectations import differences
from har_nodes.views.summary import write_episodes


def check(rows, records=None, tolerance_s=1.0):
    lines = differences([Span(*row) for row in rows], timeline_of(records or breakfast()), tolerance_s)
    return [" ".join(line.split()) for line in lines]


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param([(3, 8, "eating")], id="exact"),
        pytest.param([(2, 9, "eating")], id="wider by the tolerance"),
        pytest.param([(4, 7, "eating")], id="narrower by the tolerance"),
        pytest.param([(3, 5, "eating"), (5, 8, "eating")], id="in two rows"),
        pytest.param([(5, 6, "sitting")], id="a part of a posture"),
        pytest.param([(0, 3, "unknown"), (3, 8, "eating"), (10, 12, "no_person")], id="states"),
        pytest.param([(4.8, 4.8, "cup_added"), (7, 8.5, "cup_removed")], id="counter events"),
        pytest.param([(5, 9, "coffee")], id="a recipe"),
    ],
)
def test_these_labels_agree_with_the_breakfast(rows):
    assert check(rows) == []


@pytest.mark.parametrize(
    ("rows", "lines"),
    [
        ([(1.5, 8, "eating")], ["0:01.5 to 0:03.0 expected eating, found unknown"]),
        ([(3, 6, "eating")], ["0:06.0 to 0:08.0 unexpected eating"]),
        ([(11, 11.2, "walking")], ["0:11.0 to 0:11.2 expected walking, found no_person"]),
        (
            [(20, 30, "sitting")],
            ["0:20.0 to 0:30.0 expected sitting, found the end of the recording at 0:12.0"],
        ),
        ([(0, 3, "unknown")], ["0:03.0 to 0:08.0 unexpected eating"]),
        ([(4, 4, "cup_added")], ["0:09.0 unexpected cup removed"]),
        (
            [(4, 4, "cup_added"), (4, 5, "cup_added"), (6, 6, "cup_removed")],
            [
                "0:04.0 to 0:05.0 expected cup added, not found",
                "0:06.0 expected cup removed, not found",
                "0:09.0 unexpected cup removed",
            ],
        ),
    ],
)
def test_each_difference_is_named_with_its_time(rows, lines):
    assert check(rows) == lines


def test_another_activity_is_shown_in_place_of_the_expected_one():
    (line,) = check([(3, 8, "drinking")], people_during(0, 3) + people_during(3, 8.1, person("eating")))
    assert line == "0:03.0 to 0:08.0 expected drinking, found eating"


def test_a_label_that_only_flickers_does_not_pass():
    records = [People(header(n / 10), (person("" if n % 5 else "eating"),)) for n in range(100)]
    assert check([(0, 10, "eating")], records) == [
        "0:00.0 to 0:10.0 expected eating, found for most of that time unknown"
    ]


@given(st.lists(st.tuples(*[st.sampled_from(["", "eating", "=1+1", "Using Laptop"])] * 2), min_size=1))
def test_written_episodes_are_what_the_same_replay_expects(tmp_path_factory, moments):
    records = []
    for step, (first, second) in enumerate(moments):
        records += [People(header(step / 29.97), (person(first, "sitting"), person(second, person_id=2)))]
        records += [counter_at(step / 29.97, first, "MOVE")] * (first == second)
    path, timeline = tmp_path_factory.mktemp("episodes") / "out.csv", timeline_of(records)
    write_episodes(path, timeline)
    assert differences(read_spans(path, moments=True), timeline, 0) == []


@pytest.mark.parametrize(
    ("rows", "lines"),
    [
        ([(3.5, 4.5, "fall"), (7, 7, "person_up")], []),
        ([(1, 1, "person_entered"), (9, 9, "person_left")], ["0:04.0 unexpected fall"]),
        ([(8, 8, "fall")], ["0:04.0 unexpected fall", "0:08.0 expected fall, not found"]),
    ],
)
def test_falls_and_presence_can_be_expected(rows, lines):
    assert check(rows, accident()) == lines
