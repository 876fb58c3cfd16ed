from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from har_nodes.fusion.episodes import RecipeEpisodes
from har_nodes.recipes.book import RecipeBook
from har_nodes.recipes.recipe import Recipe
from har_nodes.recipes.scorer import RecipeScorer, RecipeSettings
from har_nodes.records import Action, Counter, CounterObject, EventKind, Header
from har_nodes.research.datasets.breakfast import STOCK, Move, counter_stream

BOOK = RecipeBook.load()


def stream(script, without="", until_s=0, period_s=1.0, stock=STOCK):
    """`script` is "SECOND:NAME …". The object moves, or is added if absent; after a dash, it is removed."""
    steps = (step.split(":") for step in script.split())
    moves = [Move(float(t), n.lstrip("-"), Action.REMOVE if n[0] == "-" else Action.MOVE) for t, n in steps]
    until_s = until_s or moves[-1].stamp_s + 3
    stamps_s = [*np.arange(0, until_s, period_s), until_s]
    return list(counter_stream(moves, stamps_s, [name for name in stock if name not in without.split()]))


def score(counters, book=BOOK):
    return list(map(RecipeScorer(book).update, counters))


def named(answers):
    return [recipe for recipe, _ in groupby(answer.recipe for answer in answers) if recipe]


def announced(answers):
    episodes = RecipeEpisodes()
    events = (event for answer in answers for event in episodes.update(answer))
    return [(e.header.stamp_s, *e.items) for e in events if e.kind == EventKind.ITEM_MISSING]


RECIPES = {
    "one ingredient that tells the recipe apart": ("1:coffee", ["coffee"]),
    "milk first": ("1:cup 10:milk 25:chocolate", ["chocolate"]),
    "tea": ("1:cup 5:tea_bag 9:sugar 12:spoon 15:milk", []),
    "pancakes": ("1:bowl 9:egg 20:milk 30:spoon 90:plate", []),
    "taking away is not making": ("1:-coffee 3:-cup", []),
    "unpacking the shopping": (" ".join(f"1:{name}" for name in STOCK), []),
    "everything for one recipe at once": ("1:cereal 1:milk 1:bowl 1:spoon", ["cereal"]),
    "the paper's unsegmented run": (
        "1:glass 3:juice 6:bowl 8:cereal 10:milk 12:spoon 14:cup 16:coffee 18:milk 20:sugar",
        ["juice", "cereal", "coffee"],
    ),
    "the same tools again": (
        "1:cup 2:chocolate 3:milk 4:spoon 5:cup 6:coffee 7:milk 8:spoon",
        ["chocolate", "coffee"],
    ),
    "a short recipe after a long one": ("1:bowl 9:cereal 20:milk 30:spoon 45:juice", ["cereal", "juice"]),
    "a pause of a minute and a half": ("1:bowl 4:cereal 94:milk", ["cereal"]),
    "a jar pushed aside": ("1:bowl 9:cereal 12:juice 20:milk 25:spoon", ["cereal"]),
}


@pytest.mark.parametrize("scenario", RECIPES)
def test_recipes_follow_one_another_without_segmentation(scenario):
    script, expected = RECIPES[scenario]
    answers = score(stream(script))
    assert named(answers) == expected
    assert answers[-1].recipe == "".join(expected[-1:])
    assert announced(answers) == []


def test_untouched_stocked_counter_gives_no_recipe():
    answers = score(stream("", until_s=600))
    assert {(a.recipe, a.confidence, a.candidates, a.missing) for a in answers} == {("", 0, (), ())}
    cereal = answers[-1].scores[2]
    assert (cereal.instant, cereal.window) == pytest.approx((0.8 / 3, 0.8 / 3))
    assert cereal.unused == ("cereal", "milk", "bowl", "spoon")


def test_finished_recipe_ends_and_sooner_once_other_things_are_handled():
    dish = "1:cup 5:coffee 15:milk"
    alone, followed = (score(stream(dish + more, until_s=70)) for more in ("", " 25:pan 35:egg"))
    assert alone[45].recipe == "coffee"
    assert alone[-1].recipe == followed[45].recipe == ""
    assert not any(answer.recipe for answer in followed[45:])


def test_countdown_starts_afresh_after_a_finished_recipe():
    answers = score(stream("1:cereal 5:milk 30:juice"))
    juice = next(s for s in answers[30].scores if s.name == "juice")
    assert juice.instant == juice.window == pytest.approx(0.5 / 6 + 0.3 / 3)


def test_busy_counter_needs_more_evidence_than_a_quiet_one():
    strays = " ".join(f"{130 * n}:{name}" for n, name in enumerate(["cereal", "chocolate"] * 3))
    quiet, busy = (score(stream(before + " 800:cereal"))[-1] for before in ("", strays))
    assert quiet.recipe == "cereal"
    assert busy.confidence < quiet.confidence / 2


BUSY = "10:sugar 70:cereal 130:plate 190:chocolate 250:bowl 310:cereal"
FIDDLING = " ".join(f"{second}:{('plate', 'bowl')[second % 2]}" for second in range(200, 380, 3))
LATER_ANSWERS = {
    "a lone jar on a quiet counter": ("400:coffee", 440, "coffee"),
    "a lone jar on a busy counter": (f"{BUSY} 400:coffee", 425, ""),
    "a dish on a busy counter": (f"{BUSY} 390:cup 400:coffee 412:milk", 430, "coffee"),
    "one of two ingredients on a busy counter": (f"{BUSY} 400:chocolate", 401, ""),
    "both of them": (f"{BUSY} 400:chocolate 412:milk", 413, "chocolate"),
    "a dish after much fiddling": (f"{FIDDLING} 390:glass 400:juice", 410, "juice"),
    "a short dish after a sure one": (f"{BUSY} 370:bowl 380:cereal 390:milk 410:coffee", 413, "coffee"),
}


@pytest.mark.parametrize("scenario", LATER_ANSWERS)
def test_stray_moves_are_told_from_dishes(scenario):
    script, until_s, expected = LATER_ANSWERS[scenario]
    assert score(stream(script, until_s=until_s))[-1].recipe == expected


def test_recipe_that_contains_another_takes_over():
    book = RecipeBook((Recipe("black", ("coffee",)), Recipe("mocha", ("coffee", "chocolate", "milk"))))
    assert named(score(stream("1:coffee 10:chocolate 20:milk"), book)) == ["black", "mocha"]


def test_long_recipe_lasts_its_usual_duration():
    book = RecipeBook((Recipe("porridge", ("cereal", "milk"), duration_s=600),))
    answers = score(stream("1:cereal 10:milk", until_s=700, period_s=10), book)
    assert (answers[50].recipe, answers[-1].recipe) == ("porridge", "")


ASSISTANCE = {
    "once, at the first ingredient": ("1:bowl 5:cereal 60:spoon", "milk", [(5, "milk")]),
    "once through a long search": ("5:cereal 100:milk", "milk", [(5, "milk")]),
    "again for the next recipe": ("5:cereal 30:chocolate 30:spoon", "milk", [(5, "milk"), (30, "milk")]),
    "not again after the cook has moved on": ("5:cereal 30:cup 40:coffee", "milk", [(5, "milk")]),
    "not for one ingredient on a busy counter": (
        "1:sugar 40:juice 80:plate 120:glass 160:sugar 200:cereal",
        "milk",
        [],
    ),
    "a tool": ("5:cereal", "spoon", [(5, "spoon")]),
    "not when optional": ("1:cup 5:coffee", "milk sugar spoon", []),
    "not when substituted": ("5:coffee", "cup", []),
    "when the substitute is gone too": ("5:coffee", "cup glass", [(5, "cup")]),
    "not when used and put away": ("1:cereal 9:milk 12:-milk 13:-cereal 40:spoon 70:spoon", "", []),
    "not when used first and put away": ("1:milk 5:-milk 50:cereal 60:spoon", "", []),
    "not when picked up and put away": ("1:cereal 9:-milk", "", []),
    "not while it is in the cook's hand": ("1:bowl 5:milk 9:-cereal 20:cereal", "", []),
    "when it left before the dish began": ("1:-milk 9:cereal", "", [(9, "milk")]),
    "when it was put away after the last dish": ("1:coffee 9:milk 12:-milk 40:cereal", "", [(40, "milk")]),
    "the ingredient that tells recipes apart": ("1:bowl 5:milk 9:spoon", "cereal", [(5, "cereal")]),
    "either of two": ("1:spoon 5:milk", "cereal chocolate", [(5, "cereal", "chocolate")]),
    "not while a stocked recipe fits as well": ("1:spoon 5:milk", "cereal", []),
    "not for tools alone": ("1:cup 3:glass 5:spoon", "coffee chocolate juice cereal", []),
}


@pytest.mark.parametrize("scenario", ASSISTANCE)
def test_missing_item_is_announced(scenario):
    script, without, expected = ASSISTANCE[scenario]
    assert announced(score(stream(script, without, until_s=300))) == expected


def test_candidates_are_given_while_the_telling_ingredient_is_absent():
    answer = score(stream("1:cup 5:milk 9:spoon", without="chocolate"))[-1]
    assert (answer.recipe, answer.candidates, answer.missing) == ("", ("chocolate", "coffee"), ("chocolate",))


def test_fetched_item_is_no_longer_missing():
    answers = score(stream("5:cereal 20:milk", without="milk"))
    assert (answers[19].missing, answers[20].missing, answers[20].recipe) == (("milk",), (), "cereal")
    assert answers[20].scores[2].unused == ("bowl", "spoon")


def test_hidden_milk_is_not_missing_and_names_are_compared_loosely():
    objects = [("  CEREAL", Action.MOVE), ("Milk", Action.UNDETERMINED), ("bowl", Action.UNCHANGED)]
    counter = Counter(Header(), objects=tuple(CounterObject(name=n, action=a) for n, a in objects))
    answer = RecipeScorer(BOOK).update(counter)
    assert (answer.recipe, answer.missing) == ("cereal", ("spoon",))


@pytest.mark.parametrize(("without", "expected"), [("", []), ("milk", [(5, "milk")])])
def test_camera_that_turns_away_announces_nothing_new(without, expected):
    counters = stream("5:cereal", without, until_s=30)
    counters[10:15] = [Counter(counter.header, suspended=True) for counter in counters[10:15]]
    counters[15:20] = [Counter(counter.header) for counter in counters[15:20]]
    answers = score(counters)
    assert announced(answers) == expected
    assert not any(entry.missing for entry in answers[12].scores)


@pytest.mark.parametrize(("named_s", "named_id", "expected"), [(5, 7, "coffee"), (5, 8, ""), (60, 7, "")])
def test_object_that_is_named_soon_after_it_was_added_counts(named_s, named_id, expected):
    contexts = [
        (0, 7, "", Action.ADD),
        (1, 7, "", Action.UNCHANGED),
        (named_s, named_id, "coffee", Action.UNCHANGED),
    ]
    counters = [
        Counter(Header(second * 10**9), objects=(CounterObject(number, name, action=action),))
        for second, number, name, action in contexts
    ]
    assert score(counters)[-1].recipe == expected


def test_clock_that_jumps_back_starts_afresh():
    counters = stream("5:cereal 9:milk")
    assert score(counters * 2) == score(counters) * 2


def test_threshold_can_change_while_running():
    scorer, counters = RecipeScorer(BOOK), stream("5:cereal")
    assert list(map(scorer.update, counters))[-1].recipe == "cereal"
    scorer.settings = RecipeSettings(recipe_min_confidence=0.99)
    assert scorer.update(counters[-1]).recipe == ""


STEPS = st.dictionaries(st.integers(1, 400), st.sampled_from([*STOCK, "pan", "-milk", "-cup"]), min_size=1)


@given(STEPS, st.sampled_from(["", "milk", "cereal cup"]), st.sampled_from([0, 1_800_000_000 * 10**9]))
def test_answers_do_not_depend_on_the_message_rate_or_the_epoch(steps, without, epoch_ns):
    script = " ".join(f"{second}:{name}" for second, name in sorted(steps.items()))
    dense = {answer.header: answer for answer in score(stream(script, without, until_s=600, period_s=2))}
    sparse = stream(script, without, until_s=600, period_s=150)
    shifted = [replace(counter, header=Header(counter.header.stamp_ns + epoch_ns)) for counter in sparse]
    for counter, answer in zip(sparse, score(shifted), strict=True):
        assert replace(answer, header=counter.header) == dense[counter.header]
        assert 0 <= answer.confidence <= 1
