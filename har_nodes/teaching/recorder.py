"""Collects one lesson from a running system, and says what a recording shows."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from har_nodes.errors import HarError
from har_nodes.records import Objects, Skeletons

DEFAULT_DURATION_S, MIN_DURATION_S, MAX_DURATION_S = 30.0, 1.0, 300.0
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
    looks: int = 0
    objects: Counter[str] = field(default_factory=Counter)
    _stamp_s: float | None = None

    @classmethod
    def of(cls, recordings: Iterable[Iterable[Skeletons | Objects]]) -> "Tally":
        tally = cls()
        for recording in recordings:
            tally._stamp_s = None
            for record in recording:
                tally.update(record)
        return tally

    @property
    def person_share(self) -> float:
        return self.frames_with_person / max(self.frames, 1)

    @property
    def object_shares(self) -> dict[str, float]:
        """The share of the detector's looks that showed each object, the most frequent first."""
        return {name: count / self.looks for name, count in self.objects.most_common()}

    def update(self, record: Skeletons | Objects) -> None:
        if isinstance(record, Objects):
            self.looks += 1
            self.objects.update(sorted({one.name for one in record.objects} - {"person"}))
            return
        if not isinstance(record, Skeletons):
            return
        self.frames += 1
        self.frames_with_person += bool(record.skeletons)
        self.most_people = max(self.most_people, len(record.skeletons))
        # A looped bag steps backwards, and a camera that was off steps far ahead.
        if self._stamp_s is not None:
            self.duration_s += min(max(record.header.stamp_s - self._stamp_s, 0), _LONGEST_STEP_S)
        self._stamp_s = record.header.stamp_s


class Recorder:
    """Takes skeletons and objects until their stamps span `duration_s`."""

    def __init__(self, duration_s: float) -> None:
        if not MIN_DURATION_S <= duration_s <= MAX_DURATION_S:
            raise HarError(f"a lesson lasts {MIN_DURATION_S:g} to {MAX_DURATION_S:g} s, not {duration_s:g}")
        self.duration_s = duration_s
        self.tally = Tally()
        self._records: list[Skeletons | Objects] = []

    @property
    def done(self) -> bool:
        full = len(self._records) >= _MAX_RECORDS_PER_S * self.duration_s
        return full or self.tally.duration_s >= self.duration_s

    def update(self, record: object) -> None:
        if isinstance(record, Skeletons | Objects) and not self.done:
            self._records.append(record)
            self.tally.update(record)

    def recording(self) -> list[Skeletons | Objects]:
        """Return what was recorded, unless it shows too little to learn from."""
        tally = self.tally
        if not tally.frames:
            raise HarError(
                "nothing came on har/skeletons: is `har run` running, in this namespace, with images?"
            )
        if not self.done and tally.duration_s < _LEAST_PERSON_SHARE * self.duration_s:
            raise HarError(f"har/skeletons stopped after {tally.duration_s:.1f} s, so nothing was taught")
        if tally.person_share < _LEAST_PERSON_SHARE:
            raise HarError(
                f"a person was seen in only {tally.person_share:.0%} of the frames, so nothing was taught: "
                "stand 1.5 to 4 m from the camera, in its view"
            )
        return self._records
