"""The colors and words that every view shares, so that a label looks the same in each."""

import zlib

from har_nodes.records import Action, Activity, CounterObject, Event, EventKind, Evidence, State

Rgb = tuple[int, int, int]

WHITE: Rgb = (255, 255, 255)
GRAY: Rgb = (176, 184, 193)
SLATE: Rgb = (58, 65, 74)
DARK: Rgb = (24, 28, 34)
EVIDENCE: Rgb = (255, 221, 51)
ALARM: Rgb = (200, 30, 40)

# All are light enough to carry dark text, and none is the yellow of evidence.
PALETTE: tuple[Rgb, ...] = (
    (86, 180, 233),
    (92, 207, 141),
    (255, 128, 112),
    (200, 150, 255),
    (255, 170, 70),
    (70, 214, 214),
    (247, 143, 200),
    (174, 209, 84),
    (140, 160, 255),
    (214, 178, 140),
)
_BUNDLED_LABELS = (
    ("drinking", "eating", "calling", "texting", "using_laptop", "reading"),
    ("standing", "sitting", "lying", "walking", "bending"),
    ("milk", "juice", "cereal", "chocolate", "coffee"),
)
_PLACES = {label: place for labels in _BUNDLED_LABELS for place, label in enumerate(labels)}

ACTION_WORDS = {Action.ADD: "added", Action.MOVE: "moved", Action.REMOVE: "removed"}
# By the label of a timeline's moment.
PERSON_WORDS = {
    "person_entered": "came into view",
    "person_left": "went out of view",
    "fall": "fell",
    "on_floor": "is on the floor",
    "person_up": "got up",
}
ACTION_COLORS = {Action.ADD: PALETTE[1], Action.MOVE: PALETTE[0], Action.REMOVE: PALETTE[2]}


def label_color(label: str) -> Rgb:
    """Return a color that depends on the label alone; gray for none."""
    if not label:
        return GRAY
    return PALETTE[_PLACES.get(label, zlib.crc32(label.encode(errors="replace"))) % len(PALETTE)]


def verdict(person: Activity) -> str:
    """Return "eating 87%", or the state in words."""
    if person.state == State.RECOGNIZED:
        return f"{person.label} {person.confidence:.0%}"
    return person.state.name.lower().replace("_", " ")


def reasons(person: Activity) -> tuple[Evidence, ...]:
    """Return the few pieces of evidence that are worth showing."""
    return person.evidence[:3] if person.state == State.RECOGNIZED else ()


def action_text(thing: CounterObject) -> str:
    """Return "bottle removed"."""
    return f"{thing.name or 'object'} {ACTION_WORDS[thing.action]}"


def event_label(event: Event) -> str:
    """Return the key of PERSON_WORDS for an event about a person's presence."""
    return event.label if event.kind == EventKind.PERSON_DOWN else event.kind.name.lower()


def clock_text(time_s: float) -> str:
    """Return 75.3 as "1:15.3", and 3675.3 as "1:01:15.3"."""
    minutes, tenths = divmod(round(time_s * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}:{minutes:02}" if hours else str(minutes)) + f":{tenths / 10:04.1f}"
