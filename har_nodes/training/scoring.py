"""A trained model on labelled clips."""

from collections import Counter
from collections.abc import Iterable, Iterator

from har_nodes.classifier.decision import Decision, DecisionSettings
from har_nodes.classifier.focus import Focus
from har_nodes.classifier.head import BACKGROUND, Head
from har_nodes.classifier.model import Model
from har_nodes.fusion.recognizer import Recognizer
from har_nodes.recordings.clips import Clip
from har_nodes.records import Activity, Embedding, Objects, Skeletons, State
from har_nodes.training.rows import Rows, clip_rows
from har_nodes.training.scores import Scores
from har_nodes.training.tables import Tables


def answers(
    model: Model, observations: Iterable[Skeletons | Objects | Embedding], photo: bool = False
) -> Iterator[Activity]:
    """Yield the running system's answer for the main person of each frame."""
    recognizer, objects, focus = Recognizer(model), None, Focus()
    for record in observations:
        if isinstance(record, Objects):
            objects = record
        elif isinstance(record, Embedding):
            recognizer.remember(record)
        elif activities := recognizer.update(record, objects, photo):
            person = focus.update(record.skeletons, record.header.stamp_s)
            yield activities[record.skeletons.index(person)]
        else:
            yield Activity(record.header, State.NO_PERSON)


def reported_labels(head: Head, rows: Rows) -> list[str]:
    """Return what the running system reports for each of one person's rows, with BACKGROUND for UNKNOWN."""
    decision, settings = Decision(head, photo=len(rows.x) == 1), DecisionSettings()
    frames = zip(rows.stamps_s.tolist(), rows.x, head.probabilities(rows.x), strict=True)
    indices = (decision.update(*frame, settings) for frame in frames)
    return [BACKGROUND if index is None else head.labels[index] for index in indices]


def score_clips(model: Model, clips: Iterable[Clip]) -> tuple[Scores, Tables]:
    """Return Eq. (6)'s scores, and by class what is reported once unsure answers are held back."""
    head, scores = model.activity, Scores()
    reported: dict[str, Counter[str]] = {}
    for clip in clips:
        rows = clip_rows(model.features, clip)
        scores.add(clip, head.labels, head.scores(rows.x))
        reported.setdefault(clip.label, Counter()).update(
            "UNKNOWN" if label == BACKGROUND else "Its label" if label == clip.label else "Another label"
            for label in reported_labels(head, rows) or [BACKGROUND]
        )
    shares = {
        label: {
            outcome: counts[outcome] / counts.total() for outcome in ("Its label", "Another label", "UNKNOWN")
        }
        for label, counts in sorted(reported.items())
    }
    return scores, Tables({"Frames as /activity reports them": shares})
