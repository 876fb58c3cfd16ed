"""The public benchmarks' protocols. A test person is in no training, cross-validation or calibration."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from har_nodes.classifier.head import Head
from har_nodes.errors import HarError
from har_nodes.recordings.clips import Clip
from har_nodes.research.datasets import cad60
from har_nodes.research.datasets.cad120 import read_cad120
from har_nodes.research.datasets.msr import read_msr
from har_nodes.training.fit import DEFAULTS, Options, fit_folds, row_weights, thinned
from har_nodes.training.folds import Fold, Sample
from har_nodes.training.rows import choose_features, clip_rows
from har_nodes.training.scores import Scores

Scorer = tuple[Sequence[str], Callable[[np.ndarray], np.ndarray]]
"""Labels, and a function from rows (N, d) to their scores (N, C)."""


class Split(NamedTuple):
    training: tuple[str, ...]
    test: tuple[str, ...]


def read_benchmark(name: str, folder: Path) -> tuple[list[Clip], list[Split]]:
    """Return a set's clips and its splits of people: odd against even for MSR, else each one left out."""
    clips = {"msr": read_msr, "cad120": read_cad120}.get(name, cad60.read_cad60)(folder)
    if name == "cad60-six":
        clips = [clip for clip in clips if clip.label in cad60.PAPER_ACTIVITIES]
    people = sorted({clip.person for clip in clips})
    if name == "msr":
        splits = [Split(*(tuple(one for one in people if int(one) % 2 == rest) for rest in (1, 0)))]
    else:
        splits = [Split(tuple(other for other in people if other != one), (one,)) for one in people]
    if not splits or not all(splits[0]):
        raise HarError(f"{folder} holds too few people of {name} to train on some and test on others")
    return clips, splits


class Benchmark:
    """One set under one kind of features, whose rows are computed once for every experiment on them."""

    def __init__(self, clips: Sequence[Clip], splits: Sequence[Split], options: Options = DEFAULTS) -> None:
        self.splits, self.options = splits, options
        self.clips = [clip for clip in clips if clip.label not in cad60.NO_ACTIVITY]
        self.idle_clips = [clip for clip in clips if clip.label in cad60.NO_ACTIVITY]
        self.features = choose_features(self.clips, options.features, options.objects, options.in_meters)
        self.rows = {clip: clip_rows(self.features, clip) for clip in tqdm(clips, "Features", disable=None)}
        self._heads: dict[Split, Head] = {}
        self._folds = self.folds()

    def samples(self, person: str, without: Sequence[str] = ()) -> Iterator[Sample]:
        """Yield one person's training rows, but for the labels `without`."""
        clips = [clip for clip in self.clips if clip.person == person and clip.label not in without]
        parts = [self.rows[clip].x[thinned(self.rows[clip].stamps_s)] for clip in clips]
        weights = row_weights([clip.label for clip in clips], [len(x) for x in parts])
        return (
            Sample(x, c.label, person, weight) for x, c, weight in zip(parts, clips, weights, strict=True)
        )

    def folds(self, without: Sequence[str] = ()) -> dict[str, Fold]:
        people = {person for split in self.splits for person in split.training}
        return {person: Fold(self.samples(person, without), self.features.size) for person in people}

    def training_folds(self, split: Split) -> list[Fold]:
        return [self._folds[person] for person in split.training]

    def head(self, split: Split) -> Head:
        if split not in self._heads:
            self._heads[split] = fit_folds(self.features, self.training_folds(split), self.options)
        return self._heads[split]

    def tested(self) -> Iterator[tuple[Head, Clip]]:
        """Yield each test clip with the head that has not seen its person."""
        for split in self.splits:
            yield from ((self.head(split), clip) for clip in self.clips if clip.person in split.test)

    def scores(self, fit: Callable[[Split], Scorer] | None = None, name: str = "Training") -> Scores:
        """Score our model, or whatever `fit` makes of each split's training people."""
        scores = Scores()
        for split in tqdm(self.splits, name, disable=None, leave=False):
            labels, score = fit(split) if fit else scorer(self.head(split))
            for clip in self.clips:
                if clip.person in split.test:
                    scores.add(clip, labels, score(self.rows[clip].x))
        return scores


def scorer(head: Head) -> Scorer:
    return head.labels, head.scores
