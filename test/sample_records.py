"""One record for each topic, with every field set to a value that float32 holds."""

import dataclasses

import numpy as np

from har_nodes import records as r

HEADER = r.Header(1_700_000_000_123_456_789, "kamera_süd")


def _values(*shape):
    return np.random.default_rng(shape).uniform(0.1, 1, shape).astype(np.float32)


_BOX = np.float32([10.1, 20.2, 110.3, 220.4])
_SHARE = float(np.float32(0.9))
_DEPTH = r.PositionSource.DEPTH
_SKELETON = r.Skeleton(
    7,
    _SHARE,
    _BOX,
    _values(17, 2) * 400,
    _values(17, 3),
    _values(17),
    -0.25,
    _values(3),
    _DEPTH,
    _values(640),
)
_ACTIVITY = r.Activity(
    *(HEADER, r.State.RECOGNIZED, "eating", _SHARE, "sitting", 7, ("eating", "reading"), _values(2), _BOX),
    *(
        0.5,
        r.Point(0.5, -0.25, 2.0),
        _DEPTH,
        (r.Evidence(r.EvidenceKind.OBJECT, "bowl", 0.75),),
        "juice",
        0.5,
    ),
)
_SCORE = r.RecipeScore("juice", 0.5, 0.25, ("glass",), ("milk",))

OBSERVATIONS = (
    r.Skeletons(
        HEADER, 640, 480, r.COCO_JOINTS, "network", (_SKELETON, dataclasses.replace(_SKELETON, id=9))
    ),
    r.Objects(HEADER, (r.DetectedObject("cup", _SHARE, _BOX, _values(3), _values(24), _values(36)),)),
    r.Embedding(HEADER, 7, "network", _BOX, _values(768) / np.linalg.norm(_values(768))),
    r.Counter(HEADER, True, False, (r.CounterObject(3, "milk", 120.5, -4.0, r.Action.MOVE, _BOX),)),
)
RECORDS = (
    *OBSERVATIONS,
    _ACTIVITY,
    r.People(HEADER, (_ACTIVITY, r.Activity(HEADER))),
    r.Event(HEADER, r.EventKind.ITEM_MISSING, "juice", 0, 1.5, ("glass",), ("juice", "coffee")),
    r.RecipeScores(HEADER, "juice", 0.5, ("juice",), ("glass",), (_SCORE,)),
    r.Label(r.Header(), '=<b>"é"\n'),
)


def plain(value):
    """Return nested lists that are equal only for the same types, shapes and bits."""
    if dataclasses.is_dataclass(value):
        return [type(value), *(plain(getattr(value, field.name)) for field in dataclasses.fields(value))]
    if isinstance(value, np.ndarray):
        return [value.dtype, value.shape, repr(value.tolist())]
    return list(map(plain, value)) if isinstance(value, tuple) else repr(value)
