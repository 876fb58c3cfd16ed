import contextlib
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from har_nodes.errors import HarError
from har_nodes.recipes.book import RecipeBook
from har_nodes.recipes.recipe import Recipe, Weights
from har_nodes.research.datasets.breakfast import STOCK

CLEAN = """\
recipes:
  green_tea:
    ingredients: [tea_bag, water]
    tools: [cup]
    substitutes:
      cup: [glass, mug]
    optional: [honey]
    duration: 90 s
"""
TEA = Recipe("green_tea", ("tea_bag", "water"), ("cup",), {"cup": ("glass", "mug")}, ("honey",), 90.0)


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "book.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return RecipeBook.load(path)

    return load


def test_bundled_book_has_the_papers_four_recipes_and_eleven_objects():
    book = RecipeBook.load()
    assert list(book.by_name) == ["coffee", "juice", "cereal", "chocolate"]
    assert set(book.users) == set(STOCK)
    assert book.recipe(" Cereal").needed == ("cereal", "milk", "bowl", "spoon")
    assert book.weights == Weights()


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN,
        CLEAN.upper(),
        CLEAN.replace("_", "  "),
        CLEAN.replace("\n", " \r\n\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("[", "").replace("]", ""),
        CLEAN.replace(",", ";"),
        CLEAN.replace("[tea_bag, water]", "\n      - Tea-Bag\n      -\n      - water"),
        CLEAN.replace("[tea_bag, water]", "\n      tea bag\n      water  # hot"),
        CLEAN.replace("[tea_bag, water]", "tea bag\r\n\r\n      water").encode("utf-16"),
        CLEAN.replace("[tea_bag, water]", "\n      tea bag,\n      water"),
        CLEAN.replace("[tea_bag, water]", "\n      - tea bag\n        water"),
        CLEAN.replace("[tea_bag, water]", "\n      • tea bag\n      • water"),
        CLEAN.replace("[tea_bag, water]", "\n      1. tea bag\n      2. water"),
        CLEAN.replace("[tea_bag, water]", "|\n      tea bag\n      water"),
        CLEAN.replace("[tea_bag, water]", ">\n      tea bag\n      water"),
        CLEAN.replace(", water", "\n      water"),
        CLEAN.replace(", ", "，"),
        CLEAN.replace(", ", "、"),
        CLEAN.replace("water]", "water, honey, Water]"),
        CLEAN.replace("90 s", "1,5 min"),
        CLEAN.replace("90 s", "1 minute 30 seconds"),
        "---\nversion: 1\nweights:\n" + CLEAN,
    ],
)
def test_book_reads_the_same_however_it_is_typed(load, typed):
    assert load(typed) == RecipeBook((TEA,))


def test_words_that_yaml_would_convert_stay_names_and_aliases_work(load):
    book = load("recipes:\n  no: {ingredients: &same [on, 007]}\n  1.10: {ingredients: *same}\n")
    assert [(r.name, r.ingredients) for r in book.recipes] == [("no", ("on", "007")), ("1.10", ("on", "007"))]


def test_descriptions_are_kept_as_typed_and_survive_saving(load, tmp_path):
    book = load(CLEAN + "descriptions:\n  Tea Bag: A small, green box\n    of Sencha\n  cup:\n")
    assert book.descriptions == {"tea_bag": "A small, green box of Sencha"}
    book.save(tmp_path / "again.yaml")
    assert RecipeBook.load(tmp_path / "again.yaml") == book


ALIAS_BOMB = "recipes:\n  a0: &a0 [x]\n" + "".join(
    f"  a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 40)
)
MISTAKES = {
    "holds no recipe": "",
    "line 9: 'green_tea' is given twice": CLEAN + "  Green Tea:\n    ingredients: [tea]\n",
    "line 9: 'tools' is given twice": CLEAN + "    tools: [pot]\n",
    "line 3: 'ingredents' .* did you mean 'ingredients'": CLEAN.replace("ingredients", "ingredents"),
    "line 6: 'cupp' .* did you mean 'cup'": CLEAN.replace("cup:", "cupp:"),
    "line 6: expected lines such as `cup: ": CLEAN.replace("cup: [glass, mug]", "- glass"),
    "line 8: write the duration '90' with its unit": CLEAN.replace("90 s", "90"),
    "with its unit": CLEAN.replace("90 s", "-90 s"),
    "not between 1 s and 6 h": CLEAN.replace("90 s", "0 s"),
    "both an ingredient and a tool": CLEAN.replace("[cup]", "[cup, water]"),
    "cannot stand in": CLEAN.replace("mug", "water"),
    "at least one ingredient": CLEAN.replace("tea_bag, water", ""),
    "a space after each dash": CLEAN.replace("[tea_bag, water]", "\n      -tea\n      -water"),
    "line 3: is 'hot water' one name or several": CLEAN.replace("water", "hot\n      water"),
    "line 4: is 'x y' one name": CLEAN.replace("[cup]", "cup, x\n      y"),
    "line 10: 'watr' .* did you mean 'water'": CLEAN + "descriptions:\n  watr: a jug\n",
    "limit of 200 characters": CLEAN + "descriptions:\n  water: " + "wet " * 60,
    "visible characters": CLEAN.replace("water", '"\\e[2J"'),
    "line 3: .* a tab": CLEAN.replace("    ", "\t"),
    "save the recipe book as UTF-8": CLEAN.replace("water", "café").encode("cp1252"),
    "reads version 1, not '2'": "version: 2\nnovelty: 1\n" + CLEAN,
    "weights: tools: .*less than or equal to 1": "weights: {tools: 3}\n" + CLEAN,
    "limit of 1 MiB": CLEAN + "#" * 2**20,
    "limit of 8 levels": "recipes: " + "[" * 20 + "]" * 20,
    "nest": "recipes: " + "[" * 500_000,
    "limit of 2000 aliases": "a: &a x\nb: [" + "*a, " * 3000 + "]",
    "limit of 2000 recipes": "recipes:\n" + "".join(f"  r{n}: {{ingredients: x}}\n" for n in range(2001)),
    "limit of 50 names": CLEAN.replace("water", "x, " * 60),
    "line 2: expected lines such as": ALIAS_BOMB,
    "expected a single word": "recipes: {tea: {ingredients: &loop [*loop]}}",
}


@pytest.mark.parametrize("message", MISTAKES)
def test_mistake_is_named_in_one_line(load, message):
    with pytest.raises(HarError, match=message) as error:
        load(MISTAKES[message])
    assert "\n" not in str(error.value)


def test_absent_file_and_unknown_recipe_are_named(tmp_path):
    with pytest.raises(HarError, match="cannot read the recipe book"):
        RecipeBook.load(tmp_path / "none.yaml")
    with pytest.raises(HarError, match="no recipe 'cerial'; the nearest are cereal"):
        RecipeBook.load().recipe("cerial")


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("books") / "book.yaml"


@given(st.integers(0, len(CLEAN)), st.integers(0, 20), st.text(":-[]{},&*!?#'\"\n a1", max_size=6))
def test_any_edit_gives_a_book_that_survives_saving_or_a_message(scratch, at, cut, typed):
    scratch.write_text(CLEAN[:at] + typed + CLEAN[at + cut :])
    book = None
    with contextlib.suppress(HarError):
        book = RecipeBook.load(scratch)
    if book:
        book.save(scratch)
        assert RecipeBook.load(scratch) == book


def test_unknown_names_come_without_guesses_and_with_a_line_that_is_safe_to_paste(load):
    book = load('recipes:\n  "mum\'s $(tea)":\n    ingredients: [Coffee, Cell Phone]\n')
    message = book.unknown_names({"frisbee", "cell phone"})
    assert "cannot name coffee:" in message
    assert "frisbee" not in message
    assert shlex.split(message.split("as in: ")[1]) == ["har", "enroll", "--recipe", "mum's_$(tea)"]
    assert RecipeBook.load().unknown_names(STOCK) == ""
