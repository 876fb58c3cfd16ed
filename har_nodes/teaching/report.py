"""What a teacher is told after a lesson."""

from collections.abc import Mapping
from dataclasses import dataclass

from har_nodes.classifier.head import BACKGROUND
from har_nodes.teaching.check import answer_shares
from har_nodes.teaching.recorder import Tally
from har_nodes.teaching.tightening import Outcome

_WORTH_TELLING = 0.02
_MOST_OBJECTS = 8


@dataclass(frozen=True)
class Report:
    label: str
    words: str
    seen: Tally
    usable_objects: tuple[str, ...]
    before: Mapping[str, float]
    """What the earlier model called this lesson's frames."""
    after: Mapping[str, float]
    ordinary: float
    """The share of ordinary footage that the lesson gives a label."""
    taken_for_it: Mapping[str, float]
    """For each other label, the share of its examples or lessons that it loses."""
    tightened_for: str
    taken_at_first: Mapping[str, float]

    @classmethod
    def of(cls, outcome: Outcome, seen: Tally, before: Mapping[str, float]) -> "Report":
        sums, harm, widest = outcome.sums, outcome.harm, outcome.tightened_for
        return cls(
            sums.label,
            sums.description.name if sums.description else "",
            seen,
            outcome.model.features.objects,
            before,
            answer_shares(outcome.model, sums.frames.x),
            harm.ordinary,
            harm.lost,
            str(widest or ""),
            widest.lost if widest else {},
        )

    @property
    def confused_with(self) -> list[str]:
        """The activities that it looked like, is still taken for, or takes frames from; the worst first."""
        tables = (self.before, self.after, self.taken_for_it, self.taken_at_first)
        shares = sorted(((share, name) for table in tables for name, share in table.items()), reverse=True)
        names = (name for share, name in shares if share >= _WORTH_TELLING)
        return [name for name in dict.fromkeys(names) if name not in (self.label, BACKGROUND)]

    def text(self) -> str:
        rows = {
            "Words": self.words and f'"{self.words}"',
            **(self._of_frames() if self.seen.frames else {}),
            "Tightened": self.tightened_for and f"at first {self.tightened_for}",
            "Ordinary footage": f"{self.ordinary:.1%} more of it gets a label",
            "Takes frames from": _listed(self.taken_for_it, ""),
            "Confused with": ", ".join(self.confused_with) or "nothing",
        }
        lines = (f"  {title + ':':<19}{value}" for title, value in rows.items() if value)
        return "\n".join([f"Taught {self.label}.", *lines])

    def _of_frames(self) -> dict[str, str]:
        seen = self.seen
        objects = dict(list(seen.object_shares.items())[:_MOST_OBJECTS])
        crowd = (
            f"; up to {seen.most_people} in view, and the one on /activity counts"
            if seen.most_people > 1
            else ""
        )
        return {
            "Person seen": f"in {seen.person_share:.0%} of {seen.frames} frames{crowd}",
            "Encoder's looks": str(seen.looks or "none, so only the pose and the objects were learned"),
            "Objects seen": _listed(objects) if seen.detections else "none: no har/objects came",
            "Objects unused": ", ".join(name for name in objects if name not in self.usable_objects),
            "Before, it was": _listed(self.before),
            "Now it is": _listed(self.after),
        }


def refusal(outcome: Outcome) -> str:
    """Say why a lesson is refused, and what to do instead."""
    label, harm = outcome.sums.label, outcome.tightened_for or outcome.harm
    if harm.excess > 1:
        cause, rival = f"{harm}, and no tighter form of it works", harm.victim or BACKGROUND
    else:
        shares = answer_shares(outcome.model, outcome.sums.frames.x)
        rival = next(name for name in shares if name != label)
        like = "no activity" if rival == BACKGROUND else rival
        cause = f"{shares[rival]:.0%} of its frames still look like {like}"
    if outcome.sums.shown and label == BACKGROUND != rival:
        advice = f"Record only moments without {rival}"
    elif outcome.sums.shown:
        advice = "Record only the activity itself, from nearer, with the hands and what they hold in view"
    else:
        advice = 'Describe what sets it apart, such as the thing in the hands: "watering a plant"'
    if rival != BACKGROUND:
        advice += f"; or first run `har teach --forget {rival}`"
    return f"{label} was not taught: {cause}. {advice}"


def _listed(shares: Mapping[str, float], nothing: str = "none") -> str:
    return (
        ", ".join(f"{name} {share:.0%}" for name, share in shares.items() if share >= _WORTH_TELLING)
        or nothing
    )
