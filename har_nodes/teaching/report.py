"""What a teacher is told after a lesson."""

from collections.abc import Mapping
from dataclasses import dataclass

from har_nodes.classifier.head import BACKGROUND
from har_nodes.teaching.recorder import Tally

_WORTH_TELLING = 0.02
_MOST_OBJECTS = 8


@dataclass(frozen=True)
class Report:
    label: str
    seen: Tally
    usable_objects: tuple[str, ...]
    before: Mapping[str, float]
    """What the earlier model called this lesson's frames."""
    after: Mapping[str, float]
    taken_for_it: Mapping[str, float]
    """For each other taught label, the share of its frames that now get this one."""

    @property
    def confused_with(self) -> list[str]:
        """The activities that it looked like, is still taken for, or takes frames from; the worst first."""
        tables = (self.before, self.after, self.taken_for_it)
        shares = sorted(((share, name) for table in tables for name, share in table.items()), reverse=True)
        names = (name for share, name in shares if share >= _WORTH_TELLING)
        return [name for name in dict.fromkeys(names) if name not in (self.label, BACKGROUND)]

    def text(self) -> str:
        seen = self.seen
        objects = dict(list(seen.object_shares.items())[:_MOST_OBJECTS])
        crowd = f"; up to {seen.most_people} in view, and the largest counts" if seen.most_people > 1 else ""
        rows = {
            "Person seen": f"in {seen.person_share:.0%} of {seen.frames} frames{crowd}",
            "Objects seen": _listed(objects) if seen.detections else "none: no har/objects came",
            "Objects unused": ", ".join(name for name in objects if name not in self.usable_objects),
            "Before, it was": _listed(self.before),
            "Now it is": _listed(self.after),
            "Takes frames from": _listed(self.taken_for_it, ""),
            "Confused with": ", ".join(self.confused_with) or "nothing",
        }
        lines = (f"  {title + ':':<19}{value}" for title, value in rows.items() if value)
        return "\n".join([f"Taught {self.label}.", *lines])


def _listed(shares: Mapping[str, float], nothing: str = "none") -> str:
    return (
        ", ".join(f"{name} {share:.0%}" for name, share in shares.items() if share >= _WORTH_TELLING)
        or nothing
    )
