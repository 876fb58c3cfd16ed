"""Collects an object's views for enrollment, from the times that someone sets it down."""

from collections.abc import Iterable, Iterator

import numpy as np

from har_nodes.counter.calibration.calibration import Calibration
from har_nodes.counter.naming.gallery import Gallery
from har_nodes.counter.settings import CounterSettings
from har_nodes.counter.watcher import CounterWatcher
from har_nodes.records import Action, Counter, Frame, Objects, Skeletons


class Enrollment:
    """Watches one stream of records, through the enrollment of one object after another."""

    def __init__(
        self, records: Iterable[Frame | Skeletons | Objects], calibration: Calibration | None
    ) -> None:
        self._watcher = CounterWatcher(CounterSettings(), Gallery(), calibration)
        self._counters = self._watch(records)
        self._earlier_ids: set[int] = set()

    def wait_until_ready(self) -> None:
        """Return once the counter has been seen as it is before the first object comes."""
        next((counter for counter in self._counters if not counter.suspended), None)

    def next_object(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield a crop and its mask each time that the first thing to be set down is set down."""
        ignored, own_id = set(self._earlier_ids), None
        for counter in self._counters:
            placed = {x.id for x in counter.objects if x.action in (Action.ADD, Action.MOVE)} - ignored
            # Another side may look like another object, so any may be the one once that has left its place.
            if any(x.id == own_id and x.action in (Action.UNCHANGED, Action.MOVE) for x in counter.objects):
                placed &= {own_id}
            if len(placed) == 1:
                own_id = placed.pop()
                self._earlier_ids.add(own_id)
                yield self._watcher.cut_out(own_id)

    def _watch(self, records: Iterable[Frame | Skeletons | Objects]) -> Iterator[Counter]:
        for record in records:
            if counter := self._watcher.update(record):
                yield counter
        if counter := self._watcher.finish():
            yield counter
