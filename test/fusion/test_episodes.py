from hypothesis import given
from hypothesis import strategies as st

from har_nodes.fusion.episodes import ActivityEpisodes, RecipeEpisodes
from har_nodes.records import Activity, EventKind, Header, RecipeScores


def at(stamp_s):
    return Header(round(stamp_s * 1e9))


def activity_events(*moments):
    episodes, events = ActivityEpisodes(), []
    for stamp_s, labels in moments:
        people = [Activity(at(stamp_s), label=label, person_id=who) for who, label in labels.items()]
        events += episodes.update(at(stamp_s), people)
    return events, episodes


def told(events):
    return [(event.header.stamp_s, event.kind.name, event.label, event.duration_s) for event in events]


def test_change_of_activity_ends_one_and_starts_the_next():
    events, _ = activity_events((0, {1: "eating"}), (2, {1: "drinking"}), (3, {1: ""}))
    assert told(events) == [
        (0, "ACTIVITY_STARTED", "eating", 0),
        (2, "ACTIVITY_ENDED", "eating", 2),
        (2, "ACTIVITY_STARTED", "drinking", 0),
        (3, "ACTIVITY_ENDED", "drinking", 1),
    ]


def test_moment_out_of_sight_ends_nothing_but_leaving_does():
    events, _ = activity_events((0, {1: "eating"}), (0.5, {}), (1, {1: "eating"}), (1.5, {}), (2.5, {}))
    assert told(events) == [(0, "ACTIVITY_STARTED", "eating", 0), (2.5, "ACTIVITY_ENDED", "eating", 1)]


@given(st.lists(st.dictionaries(st.integers(1, 3), st.sampled_from(["", "eating", "calling"])), max_size=30))
def test_every_start_gets_its_end(images):
    events, episodes = activity_events(*((index * 0.4, labels) for index, labels in enumerate(images)))
    doing = {}
    for event in events + episodes.end(at(99)):
        if event.kind == EventKind.ACTIVITY_STARTED:
            assert event.person_id not in doing
            doing[event.person_id] = event.label
        else:
            assert doing.pop(event.person_id) == event.label
    assert not doing


def test_missing_item_is_announced_once_for_each_dish():
    episodes = RecipeEpisodes()
    dishes = ["", "cereal", "cereal", "chocolate"]
    events = [
        event
        for stamp_s, dish in enumerate(dishes)
        for event in episodes.update(RecipeScores(at(stamp_s), dish, missing=("milk",)))
    ]
    assert [(event.kind.name, event.label, event.items) for event in events] == [
        ("ITEM_MISSING", "", ("milk",)),
        ("RECIPE_STARTED", "cereal", ()),
        ("RECIPE_ENDED", "cereal", ()),
        ("RECIPE_STARTED", "chocolate", ()),
        ("ITEM_MISSING", "chocolate", ("milk",)),
    ]
