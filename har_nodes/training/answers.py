"""What the running system would say about the main person of a recording."""

from collections.abc import Iterable, Iterator

from har_nodes.classifier.model import Model
from har_nodes.fusion.recognizer import Recognizer
from har_nodes.records import Activity, Objects, Skeletons, State
from har_nodes.training.rows import main_person


def answers(model: Model, observations: Iterable[Skeletons | Objects]) -> Iterator[Activity]:
    """Yield one answer for each frame."""
    recognizer, objects, person_id = Recognizer(model), None, None
    for record in observations:
        if isinstance(record, Objects):
            objects = record
        elif people := recognizer.update(record, objects):
            person_id = main_person(record, person_id).id
            yield next(person for person in people if person.person_id == person_id)
        else:
            yield Activity(record.header, State.NO_PERSON)
