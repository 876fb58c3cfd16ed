from itertools import islice

import pytest
from bag_writing import write_bag

from har_nodes.counter.naming.gallery import default_gallery_path
from har_nodes.demo.drawn_counter import CEREAL, drawn_gallery
from har_nodes.errors import HarError
from har_nodes.recipes.book import RecipeBook
from har_nodes.recipes.recipe import Weights
from har_nodes.recordings.jsonl import write_jsonl
from har_nodes.research.datasets.breakfast import Move, counter_stream
from har_nodes.training.recipe_fit import fit_recipe_book

DISHES = {
    "Cereal": ["bowl", "cereal", "milk"],
    "chocolate": ["chocolate", "milk", "spoon"],
    "tea": ["cup", "sugar"],
}


def record(path, moves, length_s):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_jsonl(path, counter_stream(moves, range(length_s + 1)))


def steps(dish, from_s=0):
    return [Move(from_s + 5 + 5 * number, name) for number, name in enumerate(DISHES[dish])]


def test_folder_of_recordings_gives_durations_and_weights(tmp_path, capsys):
    for dish, lengths_s in {"Cereal": (25, 30, 90), "chocolate": (20,), "tea": (30,)}.items():
        for length_s in lengths_s:
            record(tmp_path / "data" / dish / f"{length_s}.jsonl", steps(dish), length_s)
    (tmp_path / "data" / "tea" / "damaged.jsonl").write_text("{not json\n" * 3)

    report = fit_recipe_book(tmp_path / "data", tmp_path / "fitted.yaml")

    fitted = RecipeBook.load(tmp_path / "fitted.yaml")
    assert [recipe.duration_s for recipe in fitted.recipes] == [45, 45, 25, 15]
    assert fitted.weights.unchanged < Weights().unchanged - 0.05
    assert fitted.weights.moved == 0.5
    assert fitted.recipe("coffee") == RecipeBook.load().recipe("coffee")
    assert "cereal (3 recorded)" in report
    assert "counted as no recipe: tea" in report
    assert "damaged.jsonl" in capsys.readouterr().err


def test_long_recording_is_cut_by_its_spans(tmp_path):
    record(tmp_path / "data" / "morning.jsonl", steps("Cereal") + steps("chocolate", 100), 200)
    (tmp_path / "data" / "morning.csv").write_text("start,end,label\n0,35,cereal\n100,160,Chocolate\n")
    fit_recipe_book(tmp_path / "data", tmp_path / "fitted.yaml")
    assert [recipe.duration_s for recipe in RecipeBook.load(tmp_path / "fitted.yaml").recipes[2:]] == [30, 55]


def test_bags_of_images_and_of_counter_messages_are_both_read(tmp_path, weights):
    drawn_gallery().save(default_gallery_path())
    write_bag(tmp_path / "data" / "cereal" / "filmed", islice(CEREAL.frames(), 91))
    write_bag(tmp_path / "data" / "chocolate" / "heard", counter_stream(steps("chocolate"), [20]))
    fit_recipe_book(tmp_path / "data", tmp_path / "fitted.yaml", weights=weights)
    assert [recipe.duration_s for recipe in RecipeBook.load(tmp_path / "fitted.yaml").recipes[2:]] == [5, 15]


def test_missing_networks_end_the_fit_and_leave_no_footage_out(tmp_path):
    record(tmp_path / "data" / "cereal" / "heard.jsonl", steps("Cereal"), 20)
    write_bag(tmp_path / "data" / "cereal" / "filmed", islice(CEREAL.frames(), 2))
    with pytest.raises(HarError, match="har models download"):
        fit_recipe_book(tmp_path / "data", tmp_path / "fitted.yaml")
    assert not (tmp_path / "fitted.yaml").exists()


@pytest.mark.parametrize(
    ("output", "message"),
    [("new.yaml", "the labels are: tea"), ("mine.yaml", "another file"), ("model.npz", "ends in .yaml")],
)
def test_refused_fit_writes_nothing(tmp_path, output, message):
    record(tmp_path / "data" / "tea" / "1.jsonl", steps("tea"), 20)
    mine = tmp_path / "mine.yaml"
    mine.write_text("# Mine\nrecipes: {cereal: {ingredients: cereal}}\n")
    with pytest.raises(HarError, match=message):
        fit_recipe_book(tmp_path / "data", tmp_path / output, recipes=mine)
    assert sorted(path.name for path in tmp_path.glob("*.*")) == ["mine.yaml"]
    assert mine.read_text().startswith("# Mine")
