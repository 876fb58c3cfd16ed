"""Which recipe is being made, and what is missing for it."""

from collections import Counter as Tally
from collections.abc import Collection

from pydantic import Field

from har_nodes.recipes.assistance import Assistant
from har_nodes.recipes.attempt import Attempt
from har_nodes.recipes.belief import Belief, Guess
from har_nodes.recipes.book import RecipeBook
from har_nodes.recipes.scoreboard import Scoreboard
from har_nodes.recipes.stock import LateNames, Stock
from har_nodes.records import Counter, RecipeScore, RecipeScores
from har_nodes.settings import Settings

CLOCK_JITTER_S = 1.0
RIVAL_SHARE = 0.1  # Of the highest probability: enough to be a candidate.
MAX_FOREIGN_AT_ONCE = 2
HALFWAY_SHARE = 0.2  # A recipe that has only begun counts this much against one that was made.
OVERTAKEN_SHARE = 0.05  # One that was made counts this much once another has begun,
OVERTAKEN_AFTER_S = 5.0  # at least this long after its last step.


class RecipeSettings(Settings):
    recipe_pause_s: float = Field(
        120.0, ge=1, le=3600, description="The longest pause within a recipe, if its duration is not longer."
    )
    recipe_min_confidence: float = Field(
        0.1, ge=0.01, le=0.99, description="The probability from which a recipe is named."
    )
    recipe_missing_confidence: float = Field(
        0.3, ge=0, le=0.99, description="The probability from which a recipe's missing items are announced."
    )


class RecipeScorer:
    """Only actions change the state, and time enters in closed form, so the message rate has no effect."""

    def __init__(self, book: RecipeBook, settings: RecipeSettings | None = None) -> None:
        self._book = book
        self.settings = settings or RecipeSettings()
        self.reset()

    def reset(self) -> None:
        self._pause_s = self.settings.recipe_pause_s
        self._board = Scoreboard(self._book)
        self._belief = Belief(self._book, self._pause_s)
        self._assistant = Assistant(self._book, self._pause_s)
        self._late_names = LateNames()
        self._last_attempt: Attempt | None = None
        self._confirmed: set[str] = set()
        self._present: set[str] = set()
        self._out_of_view: set[str] = set()
        self._origin_ns: int | None = None
        self._now_s = 0.0

    def update(self, counter: Counter) -> RecipeScores:
        now_s = self._advance(counter.header.stamp_ns)
        stock = self._look(self._late_names.update(counter))
        self._board.observe(now_s, stock)
        if stock.actions:
            self._belief.act(now_s, stock.actions, self._present)
        guesses = self._ranked_guesses(now_s)
        attempt = guesses[0].attempt if guesses else None
        if not stock.actions.keys().isdisjoint(self._book.users):
            self._count_down(now_s, stock, attempt)
        self._assistant.observe(now_s, stock, attempt)

        self._confirm(guesses, stock)

        used = self._assistant.used(attempt)
        needs = self._assistant.needs(self._present, used)
        scores = tuple(
            RecipeScore(name, *pair, *(() if counter.suspended else needs[name]))
            for name, pair in self._board.scores(now_s).items()
        )
        if not attempt:
            candidates, missing = self._assistant.open_advice(self._present, used)
            return RecipeScores(counter.header, "", 0.0, candidates, missing, scores)
        candidates = tuple(guess.attempt.recipe.name for guess in guesses)
        name = candidates[0]
        missing = needs[name].missing if name in self._confirmed else ()
        return RecipeScores(counter.header, name, guesses[0].probability, candidates, missing, scores)

    def _confirm(self, guesses: list[Guess], stock: Stock) -> None:
        """Sending a robot to fetch something takes more evidence than naming the recipe.

        The evidence must come with a step of the recipe, and then holds for as long as that is a candidate.
        """
        self._confirmed &= {guess.attempt.recipe.name for guess in guesses}
        for probability, attempt in guesses:
            stepped = not stock.actions.keys().isdisjoint(attempt.recipe.item_of)
            if stepped and probability >= self.settings.recipe_missing_confidence:
                self._confirmed.add(attempt.recipe.name)

    def _advance(self, stamp_ns: int) -> float:
        """Return the seconds since the first message. A jump back, or a new pause, starts all afresh."""
        stamp_s = (stamp_ns - (self._origin_ns or 0)) / 1e9
        if stamp_s < self._now_s - CLOCK_JITTER_S or self._pause_s != self.settings.recipe_pause_s:
            self.reset()
        if self._origin_ns is None:
            self._origin_ns = stamp_ns
        self._now_s = max(self._now_s, (stamp_ns - self._origin_ns) / 1e9)
        if self._board.counting and self._now_s >= self._board.idle_from_s:
            self._assistant.forget()
        self._board.advance(self._now_s)
        return self._now_s

    def _look(self, counter: Counter) -> Stock:
        """What was there before the camera moved is presumed there until it sees the cook at work again."""
        stock = Stock() if counter.suspended else Stock.of(counter)
        if self._is_stocking(stock.actions):
            stock.actions.clear()
        if counter.suspended:
            self._out_of_view = set(self._present)
        elif not stock.actions.keys().isdisjoint(self._book.users):
            self._out_of_view = set()
        self._out_of_view -= stock.removed
        self._present = self._out_of_view | (stock.resting.keys() & self._book.users.keys())
        return stock

    def _is_stocking(self, names: Collection[str]) -> bool:
        """Many objects at once that no one recipe accounts for are shopping, or a pushed tray."""
        users = [self._book.users[name] for name in names if name in self._book.users]
        most = max(Tally(recipe for recipes in users for recipe in recipes).values(), default=0)
        return len(users) - most > MAX_FOREIGN_AT_ONCE

    def _ranked_guesses(self, now_s: float) -> list[Guess]:
        """Eq. (8)'s argmax, with each window weighted by the probability that its recipe is under way."""
        guesses = self._belief.guesses(now_s, self._present)
        starts_s = [guess.attempt.start_s for guess in guesses if self._convinces(guess)]
        if not starts_s:
            return []
        best, overtaken_s = max(guess.probability for guess in guesses), max(starts_s) - OVERTAKEN_AFTER_S

        def rank(guess: Guess) -> tuple[float, float]:
            overtaken = guess.attempt.last_s < overtaken_s and guess.attempt.may_end(self._present)
            share = OVERTAKEN_SHARE if overtaken else self._share(guess)
            window = self._board.window(guess.attempt.recipe.name, now_s)
            return share * guess.probability * window, guess.probability

        return sorted((g for g in guesses if g.probability >= RIVAL_SHARE * best), key=rank, reverse=True)

    def _share(self, guess: Guess) -> float:
        return 1.0 if guess.attempt.may_end(self._present) else HALFWAY_SHARE

    def _convinces(self, guess: Guess) -> bool:
        """A recipe that has only begun needs higher odds: if it is real, more evidence is on its way."""
        least = self.settings.recipe_min_confidence
        return self._share(guess) * guess.probability * (1 - least) >= least * (1 - guess.probability)

    def _count_down(self, now_s: float, stock: Stock, attempt: Attempt | None) -> None:
        """A finished recipe must not drown the next one."""
        last = self._last_attempt
        if last and last.finished and not (attempt and attempt.continues(last)):
            still_used = self._assistant.used(attempt) | stock.actions.keys()
            self._board.restart(now_s, spent=last.recipe.item_of.keys() - still_used)
        self._last_attempt = attempt
        self._board.idle_from_s = now_s + (attempt.pause_s if attempt else self._pause_s)
