"""CPU time to load a recipe book and to score one counter message, by the number of recipes."""

import random
import tempfile
import time
from pathlib import Path
from statistics import fmean

from har_nodes.recipes.book import RecipeBook
from har_nodes.recipes.recipe import Recipe
from har_nodes.recipes.scorer import RecipeScorer
from har_nodes.records import Action
from har_nodes.research.datasets.breakfast import Move, counter_stream

TOOLS = ("bowl", "cup", "glass", "plate", "spoon", "knife", "pan", "pot")
STAPLES = ("milk", "sugar", "egg", "flour", "butter", "oil")


def large_book(size: int, generator: random.Random) -> RecipeBook:
    """Every recipe shares tools and staples with many others, which is the costly case."""
    recipes = (
        Recipe(
            f"recipe_{number}",
            (f"ingredient_{number}", *generator.sample(STAPLES, 2)),
            tuple(generator.sample(TOOLS, 3)),
            duration_s=generator.randint(40, 600),
        )
        for number in range(size)
    )
    return RecipeBook(tuple(recipes))


def measure(book: RecipeBook, generator: random.Random) -> str:
    with tempfile.TemporaryDirectory() as folder:
        book.save(Path(folder) / "book.yaml")
        start_s = time.process_time()
        scorer = RecipeScorer(RecipeBook.load(Path(folder) / "book.yaml"))
        load_s = time.process_time() - start_s
    names = [name for recipe in generator.choices(book.recipes, k=8) for name in recipe.needed]
    moves = [Move(10.0 * step, name) for step, name in enumerate(names, 1)]
    times_s: dict[bool, list[float]] = {False: [], True: []}
    for counter in counter_stream(moves, range(10 * len(names)), sorted(set(names))):
        start_s = time.process_time()
        scorer.update(counter)
        acted = any(thing.action == Action.MOVE for thing in counter.objects)
        times_s[acted].append(time.process_time() - start_s)
    cells = (f"{1000 * value_s:.2f}" for value_s in (load_s, fmean(times_s[False]), fmean(times_s[True])))
    return f"| {len(book.recipes)} | {' | '.join(cells)} |"


if __name__ == "__main__":
    generator = random.Random(0)
    print("| Recipes | Load, ms | Message without an action, ms | With an action, ms |")
    print("| --- | --- | --- | --- |")
    for book in (RecipeBook.load(), *(large_book(size, generator) for size in (50, 500, 2000))):
        print(measure(book, generator))
