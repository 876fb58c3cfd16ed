"""One name for an object, from the gallery's colors and the detector's class."""

from collections.abc import Iterable

from har_nodes.counter.naming.gallery import Gallery

KITCHEN_NAMES = {"wine_glass": "glass"}

LIVING = frozenset({"person", "bird", "cat", "dog"})

ON_A_WALL = frozenset({"clock"})
"""Never listed. But what is set down and taken for one, such as a patterned plate, is still an object."""

NOT_ON_A_COUNTER = LIVING | {
    *("airplane", "bicycle", "boat", "bus", "car", "motorcycle", "train", "truck"),
    *("bench", "fire_hydrant", "parking_meter", "stop_sign", "traffic_light"),
    *("bear", "cow", "elephant", "giraffe", "horse", "sheep", "zebra"),
    *("kite", "skateboard", "skis", "snowboard", "surfboard", "suitcase", "tie", "umbrella"),
    *("bed", "chair", "couch", "dining_table", "toilet", "tv"),
    *("microwave", "oven", "refrigerator", "sink"),
    *ON_A_WALL,
}

TABLEWARE = frozenset({"bowl", "cup", "fork", "knife", "spoon"})

EXPECTED = TABLEWARE | ON_A_WALL | {"bottle", "wine_glass", "person"}


def is_credible(class_name: str, probability: float) -> bool:
    """Ask less of a detection that a kitchen makes likely: a faint cup is one, a faint frisbee is a plate."""
    return probability >= (0.2 if class_name in EXPECTED else 0.5)


def counter_name(class_name: str) -> str:
    """Return what a cook calls the detector's class, or "" for one that is never a counter object."""
    return "" if class_name in NOT_ON_A_COUNTER else KITCHEN_NAMES.get(class_name, class_name)


def joined_name(by_color: str, by_shape: str) -> str:
    """Prefer the gallery, which knows that a bottle is milk, except among tableware of one color."""
    return by_shape if not by_color or {by_color, by_shape} <= TABLEWARE else by_color


def producible_names(class_names: Iterable[str], gallery: Gallery) -> set[str]:
    """Return every name that an object on the counter can get."""
    return {*map(counter_name, class_names), *gallery.names} - {""}
