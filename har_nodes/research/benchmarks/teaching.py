"""Teaching on real photos and video: by words, by showing, and what the check lets through.

The starter is built here without some people and photos, and what a lesson harms is scored on those too.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from har_nodes.classifier.head import BACKGROUND
from har_nodes.classifier.model import Model
from har_nodes.records import Skeletons
from har_nodes.research.benchmarks.video import observe, tally
from har_nodes.research.datasets.action_photos import read_stanford40
from har_nodes.research.datasets.video_list import ListedVideo
from har_nodes.research.starter.build import Choice, Fitting
from har_nodes.research.starter.rows import PHOTO, Material
from har_nodes.research.starter.sources import UNSEEN_CLASSES
from har_nodes.teaching import check
from har_nodes.teaching.learning import Learner
from har_nodes.teaching.study import study
from har_nodes.teaching.sums import Sums
from har_nodes.teaching.tightening import Outcome, Tightening
from har_nodes.training.cache import Seen
from har_nodes.training.scoring import answers
from har_nodes.training.tables import Cell, Tables

_LEFT_OUT = ("reading", "drinking")
# Teaching's constants were chosen on each class's first 30 photos.
_PHOTOS = slice(30, 60)
_SCORED_STEP_S = 0.1
# Label, clip, start and end: fair lessons, and lessons that show something else or nothing at all.
_LESSONS = (
    *(("calling", "X7TIA", 0, 9), ("eating", "M8PXK", 0, 30), ("cleaning", "3U1SS", 17, 30)),
    *(("using_laptop", "00NN7", 14, 24), ("mopping", "3U1SS", 0, 36), ("studying", "DSRSB", 0, 30)),
    *((BACKGROUND, "00SL4", 0, 30), (BACKGROUND, "DWEHS", 13, 36), (BACKGROUND, "87ZB1", 7, 14)),
    *(("calling", "00X3U", 0, 30), ("texting", "DWEHS", 13, 36), ("standing", "0C5IQ", 0, 30)),
)
_HARMS = ("more time wrong", "activities lost", "photos lost")
_Table = dict[str, dict[str, Cell]]


def benchmark_teaching(data: Path, starter: Model, weights: Path | None) -> Tables:
    """`starter` gives the λ and the weights of video."""
    return TeachingTrials(Material(data, weights), starter, weights).tables(data)


class TeachingTrials:
    def __init__(self, material: Material, starter: Model, weights: Path | None) -> None:
        self._material, self._starter, self._weights = material, starter, weights
        videos = (video for video in material.videos if video.labelled)
        self._seen = {video: observe(video, material.observer) for video in videos}
        rows = material.rows
        self._photos = rows.at((rows.sources == PHOTO) & (rows.folds == 0) & (rows.labels != BACKGROUND))

    def tables(self, data: Path) -> Tables:
        rows = self._material.rows
        learner = self._learner(np.where(rows.sources == PHOTO, rows.folds != 0, rows.folds >= 2))
        return Tables(
            {
                "By words": self._by_words(learner, data),
                "By showing": self._by_showing(self._learner(~np.isin(rows.labels, _LEFT_OUT))),
                "The check": self._checked(learner),
            }
        )

    def _by_words(self, learner: Learner, data: Path) -> _Table:
        """All classes are taught to one model, each by its name."""
        model, lessons = learner.base, list[Sums]()
        for name in UNSEEN_CLASSES:
            outcome = self._taught(
                learner, name, texts=[name.replace("_", " ")], earlier=lessons, before=model
            )
            if outcome.accepted:
                model, lessons = outcome.model, [*lessons, outcome.sums]
        paths, shares = read_stanford40(data / "stanford40"), {}
        for name in tqdm(UNSEEN_CLASSES, "Photos", disable=None, leave=False):
            photos = map(self._material.observer.observe, paths[name][_PHOTOS])
            said = [next(answers(model, photo, photo=True)).label for photo in photos]
            shares[name] = said.count(name) / len(said)
        table: _Table = {name: {"named": share} | dict.fromkeys(_HARMS) for name, share in shares.items()}
        harm = self._harm(learner.base, self._scores(learner.base), model, self._scores(model))
        return table | {"all ten": {"named": float(np.mean(list(shares.values())))} | harm}

    def _by_showing(self, learner: Learner) -> _Table:
        table: _Table = {}
        for label in _LEFT_OUT:
            spans = [(video, span) for video in self._seen for span in video.shown if span.label == label]
            found = shown = accepted = 0
            for person in (people := sorted({video.person for video, _ in spans})):
                own = [
                    self._cut(video, one.start_s, one.end_s) for video, one in spans if video.person == person
                ]
                outcome = self._taught(learner, label, own)
                others = {video for video, _ in spans if video.person != person}
                accepted, shown = accepted + outcome.accepted, shown + len(others)
                if outcome.accepted:
                    found += sum(label in self._score(outcome.model, video)[1] for video in others)
            table[label] = {
                "teachers": len(people),
                "accepted": accepted,
                "found": found / shown,
                "of": shown,
            }
        return table

    def _checked(self, learner: Learner) -> _Table:
        table: _Table = {}
        videos, before = {video.path.stem: video for video in self._seen}, self._scores(learner.base)
        for label, clip, start_s, end_s in tqdm(_LESSONS, "Lessons", disable=None, leave=False):
            outcome = self._taught(learner, label, [self._cut(videos[clip], start_s, end_s)])
            row: dict[str, Cell] = {"accepted": int(outcome.accepted), "own frames": None} | dict.fromkeys(
                _HARMS
            )
            if outcome.accepted:
                row["own frames"] = outcome.recognized
                row |= self._harm(learner.base, before, outcome.model, self._scores(outcome.model))
            table[f"{label} from {clip}"] = row
        return table

    def _learner(self, kept: np.ndarray) -> Learner:
        head = self._starter.activity
        weight = float(head.stored_statistics["class_weights"].sum())
        choice = Choice(
            tuple(self._starter.about["video_weights"]), head.lambda1 / weight, head.lambda2 / weight
        )
        return Learner(Fitting(self._material.features, self._material.rows.at(kept), [choice]).model())

    def _taught(
        self,
        learner: Learner,
        label: str,
        recordings: Sequence[Sequence[Seen]] = (),
        texts: Sequence[str] = (),
        earlier: Sequence[Sums] = (),
        before: Model | None = None,
    ) -> Outcome:
        shown = study(learner.base.features, label, recordings, learner.ordinary)
        return Tightening(learner, earlier, before or learner.base, label).outcome(
            shown, texts, self._weights
        )

    def _cut(self, video: ListedVideo, start_s: float, end_s: float) -> list[Seen]:
        return [record for record in self._seen[video] if start_s <= record.header.stamp_s <= end_s]

    def _scores(self, model: Model) -> list[tuple[Counter[str], set[str]]]:
        return [self._score(model, video) for video in self._seen]

    def _score(self, model: Model, video: ListedVideo) -> tuple[Counter[str], set[str]]:
        """Return the clip's tally, and the activities that were found."""
        said = list(answers(model, _thinned(self._seen[video])))
        alone = {
            span.label: replace(video, shown=tuple(one for one in video.shown if one.label == span.label))
            for span in video.shown
        }
        return tally(video, said), {label for label, one in alone.items() if tally(one, said)["found"]}

    def _harm(
        self, base: Model, before: Sequence[tuple], model: Model, after: Sequence[tuple]
    ) -> dict[str, Cell]:
        pairs, (x, labels, *_) = list(zip(before, after, strict=True)), self._photos
        wrong = sum(new[0]["wrong"] - old[0]["wrong"] for old, new in pairs)
        return {
            "more time wrong": wrong / sum(old[0]["in view"] for old in before),
            "activities lost": sum(len(old[1] - new[1]) for old, new in pairs),
            "photos lost": float(
                np.mean(check.answers(base, x) == labels) - np.mean(check.answers(model, x) == labels)
            ),
        }


def _thinned(seen: Sequence[Seen]) -> Iterator[Seen]:
    """Ten frames a second score as thirty do, in a third of the time."""
    last = None
    for record in seen:
        if not isinstance(record, Skeletons):
            yield record
        elif (step := record.header.stamp_s // _SCORED_STEP_S) != last:
            last = step
            yield record
