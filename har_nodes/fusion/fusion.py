"""The fusion node's logic: `/har/…` records in, `/activity…` records out."""

from dataclasses import replace

from pydantic import Field

from har_nodes.classifier.decision import DecisionSettings
from har_nodes.classifier.features.tracks import same_camera
from har_nodes.classifier.focus import Focus
from har_nodes.classifier.model import Model
from har_nodes.fusion.episodes import ActivityEpisodes, RecipeEpisodes
from har_nodes.fusion.presence import Presence
from har_nodes.fusion.recognizer import Recognizer
from har_nodes.perception.surroundings import NO_PERSON_ID
from har_nodes.recipes.book import RecipeBook
from har_nodes.recipes.scorer import RecipeScorer, RecipeSettings
from har_nodes.records import (
    Activity,
    Answer,
    Counter,
    Header,
    Label,
    Objects,
    Observation,
    People,
    RecipeScores,
    Skeletons,
    State,
)

_NO_RECIPE = RecipeScores(Header())


class FusionSettings(DecisionSettings, RecipeSettings):
    input_timeout_s: float = Field(
        1.5, ge=0.2, le=60, description="Time without skeletons after which the state is NO_INPUT."
    )


class Fusion:
    """The same records in the same order always give the same answers. The router keeps stamps in order."""

    def __init__(self, model: Model, book: RecipeBook, settings: FusionSettings | None = None) -> None:
        self._settings = settings or FusionSettings()
        self._recognizer = Recognizer(model, self._settings)
        self.use_book(book)
        self._activities, self._recipes, self._focus = ActivityEpisodes(), RecipeEpisodes(), Focus()
        self._presence = Presence()
        self._last_skeletons: Header | None = None
        self._last_counter: Header | None = None
        self._objects: Objects | None = None
        self._scores = _NO_RECIPE
        self._label = ""
        self.photo = False
        """While this is set, the next skeletons are answered at once."""

    @property
    def notes(self) -> tuple[str, ...]:
        """What the model has to do without, on this input, and what is wrong with the camera."""
        return self._recognizer.notes + self._presence.notes

    def use_model(self, model: Model) -> None:
        self._recognizer.use_model(model)

    def use_book(self, book: RecipeBook) -> None:
        self._scorer = RecipeScorer(book, self._settings)

    def use_settings(self, settings: FusionSettings) -> None:
        self._settings = self._recognizer.settings = self._scorer.settings = settings

    def update(self, observation: Observation) -> list[Answer]:
        if isinstance(observation, Skeletons):
            return self._on_skeletons(observation)
        if isinstance(observation, Counter):
            return self._on_counter(observation)
        if isinstance(observation, Objects):
            if not self._last_skeletons or same_camera(observation.header, self._last_skeletons):
                self._objects = observation
        elif observation.person_id == NO_PERSON_ID:
            self._presence.remember(observation)
        else:
            self._recognizer.remember(observation)
        return []

    def lose_skeletons(self, header: Header, forget: bool = True) -> list[Answer]:
        """Say NO_INPUT at `header`, and with `forget` end what people were doing."""
        ends = self.forget_people() if forget else []
        return [*ends, *self._announce(self._with_recipe(Activity(header, State.NO_INPUT)))]

    def lose_counter(self) -> list[Answer]:
        """End the recipe. The scorer keeps its history, in case the counter comes back."""
        self._scores = _NO_RECIPE
        return [*self._recipes.end(self._last_counter)] if self._last_counter else []

    def forget_recipe(self) -> list[Answer]:
        """End the recipe, and drop the counter's history."""
        self._scorer.reset()
        return self.lose_counter()

    def finish(self) -> list[Answer]:
        """End everything that has started."""
        return self.forget_people() + self.lose_counter()

    def _on_skeletons(self, skeletons: Skeletons) -> list[Answer]:
        header, last = skeletons.header, self._last_skeletons
        answers: list[Answer] = []
        if last and header.stamp_s - last.stamp_s > self._settings.input_timeout_s:
            answers += self.forget_people()
        skeletons, postures, fallen, events = self._presence.update(skeletons, self._objects)
        people = tuple(
            self._with_recipe(replace(person, posture=postures[person.person_id]))
            for person in self._recognizer.update(skeletons, self._objects, self.photo)
        )
        self._last_skeletons, self.photo = header, False
        if people:
            main = self._focus.update(skeletons.skeletons, header.stamp_s)
            main = main if main in fallen or not fallen else fallen[0]
            answers += self._announce(people[skeletons.skeletons.index(main)])
        else:
            answers += self._announce(self._with_recipe(Activity(header, State.NO_PERSON)))
        return [*answers, People(header, people), *events, *self._activities.update(header, people)]

    def _on_counter(self, counter: Counter) -> list[Answer]:
        self._last_counter = counter.header
        self._scores = self._scorer.update(counter)
        return [self._scores, *self._recipes.update(self._scores)]

    def forget_people(self) -> list[Answer]:
        """End what people were doing, and drop their history."""
        last, self._last_skeletons = self._last_skeletons, None
        if last is None:
            return []
        self._recognizer.reset()
        self._focus = Focus()
        if self._objects and self._objects.header.stamp_ns <= last.stamp_ns:
            self._objects = None
        return [*self._activities.end(last), *self._presence.end(last)]

    def _with_recipe(self, activity: Activity) -> Activity:
        if not self._scores.recipe:
            return activity
        return replace(activity, recipe=self._scores.recipe, recipe_confidence=self._scores.confidence)

    def _announce(self, activity: Activity) -> list[Answer]:
        label = activity.label or activity.state.name.lower()
        if label == self._label:
            return [activity]
        self._label = label
        return [activity, Label(activity.header, label)]
