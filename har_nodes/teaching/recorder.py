"""Collects one lesson from a running system, and says what a recording shows."""

import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from har_nodes.errors import HarError
from har_nodes.records import Embedding, Objects, Skeletons

RECORDED = (Skeletons, Objects, Embedding)
DEFAULT_DURATION_S, MIN_DURATION_S, MAX_DURATION_S = 30.0, 4.0, 300.0
DEFAULT_COUNTDOWN_S, MAX_COUNTDOWN_S = 5.0, 60.0
SILENCE_S = 5.0
"""A recording ends when no skeletons have come for this long."""
_MAX_RECORDS_PER_S = 150
_LONGEST_STEP_S = 1.0
_LEAST_PERSON_SHARE = 0.25


@dataclass
class Tally:
    frames: int = 0
    frames_with_person: int = 0
    most_people: int = 0
    duration_s: float = 0.0
    person_s: float = 0.0
    """How long someone was in view, apart from photos."""
    photos: int = 0
    detections: int = 0
    looks: int = 0
    objects: Counter[str] = field(default_factory=Counter)
    _stamp_s: float | None = None

    @classmethod
    def of(cls, recordings: Iterable[Iterable[Skeletons | Objects | Embedding]]) -> "Tally":
        tally = cls()
        for recording in recordings:
            tally._stamp_s, frames, with_person = None, tally.frames, tally.frames_with_person
            for record in recording:
                tally.update(record)
            tally.photos += tally.frames - frames == tally.frames_with_person - with_person == 1
        return tally

    @property
    def person_share(self) -> float:
        return self.frames_with_person / max(self.frames, 1)

    @property
    def object_shares(self) -> dict[str, float]:
        """The share of the detector's runs that showed each object, the most frequent first."""
        return {name: count / self.detections for name, count in self.objects.most_common()}

    def update(self, record: Skeletons | Objects | Embedding) -> None:
        if isinstance(record, Embedding):
            self.looks += 1
            return
        if isinstance(record, Objects):
            self.detections += 1
            self.objects.update(sorted({one.name for one in record.objects} - {"person"}))
            return
        if not isinstance(record, Skeletons):
            return
        self.frames += 1
        self.frames_with_person += bool(record.skeletons)
        self.most_people = max(self.most_people, len(record.skeletons))
        # A looped bag steps backwards, and a camera that was off steps far ahead.
        if self._stamp_s is not None:
            step_s = min(max(record.header.stamp_s - self._stamp_s, 0), _LONGEST_STEP_S)
            self.duration_s += step_s
            self.person_s += step_s * bool(record.skeletons)
        self._stamp_s = record.header.stamp_s


def refuse_if_short(duration_s: float) -> None:
    # Rounded, since the frames of a 4 s clip span a little less.
    if duration_s < MIN_DURATION_S - 0.5:
        raise HarError(
            f"{duration_s:.1f} s with someone in view is too short for a lesson, so nothing was taught: "
            f"record at least {MIN_DURATION_S:g} s, and better {DEFAULT_DURATION_S:g}"
        )


class Recorder:
    """Takes skeletons, objects and embeddings until their stamps span `duration_s`."""

    def __init__(self, duration_s: float) -> None:
        if not 0 < duration_s <= MAX_DURATION_S:
            raise HarError(f"a lesson lasts {MIN_DURATION_S:g} to {MAX_DURATION_S:g} s, not {duration_s:g}")
        refuse_if_short(duration_s)
        self.duration_s = duration_s
        self.tally = Tally()

    def record(
        self, arrivals: Iterable[object], show: Callable[[object], None] = lambda _: None
    ) -> list[Skeletons | Objects | Embedding]:
        """Return the lesson. While nothing comes, `arrivals` must give None now and then."""
        records, heard_s = [], time.monotonic()
        for record in arrivals:
            if isinstance(record, RECORDED):
                records.append(record)
                self.tally.update(record)
                show(record)
            if isinstance(record, Skeletons):
                heard_s = time.monotonic()
            full = len(records) >= _MAX_RECORDS_PER_S * self.duration_s
            if full or self.tally.duration_s >= self.duration_s or time.monotonic() - heard_s > SILENCE_S:
                break
        self._refuse_if_empty()
        return records

    def _refuse_if_empty(self) -> None:
        tally = self.tally
        if not tally.frames:
            raise HarError(
                "nothing came on har/skeletons: is `har run` running, in this namespace, with images?"
            )
        if tally.duration_s < _LEAST_PERSON_SHARE * self.duration_s:
            raise HarError(f"har/skeletons stopped after {tally.duration_s:.1f} s, so nothing was taught")
        if tally.person_share < _LEAST_PERSON_SHARE:
            raise HarError(
                f"a person was seen in only {tally.person_share:.0%} of the frames, so nothing was taught: "
                "stand 1.5 to 4 m from the camera, in its view"
            )
