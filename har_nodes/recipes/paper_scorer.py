"""The paper's own rule, as the baseline: the largest Eq. (8) wins."""

from har_nodes.recipes.book import RecipeBook
from har_nodes.recipes.scoreboard import Scoreboard
from har_nodes.recipes.stock import Stock
from har_nodes.records import Counter, RecipeScore, RecipeScores


class PaperScorer:
    """It names no recipe only while idle: when nothing was handled for the recipes' mean duration."""

    def __init__(self, book: RecipeBook) -> None:
        self._users = book.users
        self._board = Scoreboard(book)
        self._average_time_s = sum(recipe.duration_s for recipe in book.recipes) / len(book.recipes)

    def update(self, counter: Counter) -> RecipeScores:
        now_s, stock = counter.header.stamp_s, Stock.of(counter)
        self._board.advance(now_s)
        self._board.observe(now_s, stock)
        if not stock.actions.keys().isdisjoint(self._users):
            self._board.idle_from_s = now_s + self._average_time_s
        scores = tuple(RecipeScore(name, *pair) for name, pair in self._board.scores(now_s).items())
        best = max(scores, key=lambda score: score.window)
        return RecipeScores(counter.header, best.name if self._board.counting else "", scores=scores)
