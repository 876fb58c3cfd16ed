"""A labelled recording: what training, teaching and scoring all read."""

from collections.abc import Sequence
from dataclasses import dataclass

from har_nodes.records import Embedding, Objects, Skeletons


@dataclass(frozen=True, eq=False)
class Clip:
    """Observations in the order of their arrival: the others count for the skeletons that follow them.

    The label holds from `start_ns` to `end_ns`; earlier observations only fill the features' history.
    `person` names who acts, where that is known, so that no test holds someone from its training.
    """

    source: str
    label: str
    observations: Sequence[Skeletons | Objects | Embedding]
    person: str = ""
    start_ns: int | None = None
    end_ns: int | None = None

    @property
    def photo(self) -> bool:
        return sum(isinstance(record, Skeletons) for record in self.observations) == 1

    def covers(self, stamp_ns: int) -> bool:
        return (self.start_ns is None or self.start_ns <= stamp_ns) and (
            self.end_ns is None or stamp_ns <= self.end_ns
        )
