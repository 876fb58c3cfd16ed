import math
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from har_nodes.errors import HarError
from har_nodes.messages.json_fields import from_fields, to_fields
from har_nodes.records import TOPICS, Counter, Objects, PositionSource, Skeletons


def people(*skeletons, names=("head", "hip")):
    return from_fields(Skeletons, {"joint_names": list(names), "skeletons": list(skeletons)}).skeletons


def test_nan_joint_counts_as_unseen_and_stays_out_of_the_box():
    (person,) = people({"joints_px": [5, 6, None, 9, 7, 8], "joint_confidences": [1, 1, 7]}, names="abc")
    assert person.joints_px.tolist() == [[5, 6], [0, 0], [7, 8]]
    assert person.joint_confidences.tolist() == [1, 0, 1]
    assert person.box_px.tolist() == [5, 6, 7, 8]


def test_tracker_with_only_meters_gets_pixels_and_its_holes_stay_holes():
    (person,) = people({"joints_m": [[0, -0.8, 2], [0, 0, 0]]})
    assert person.joints_px[0].tolist() == pytest.approx([320, 30])
    assert person.joint_confidences.tolist() == [1, 0]
    assert np.isnan(person.joints_m[1]).all()


@pytest.mark.parametrize(
    ("position", "source"), [([0, 0, 0], "NONE"), ([1, 1, 2], "NONE"), ([0, 0, 0], "DEPTH")]
)
def test_position_without_a_source_or_a_value_is_nan(position, source):
    (person,) = people({"position_m": position, "position_source": source})
    assert np.isnan(person.position_m).all() and person.position_source is PositionSource.NONE


def test_tracker_that_counts_from_zero_keeps_its_people_apart():
    (alone,), (other, same) = people({"id": 0}), people({"id": 1}, {"id": 0})
    assert alone.id == same.id and same.id not in (0, other.id) and other.id == 1


@pytest.mark.parametrize(
    ("record_type", "fields", "cause"),
    [
        (
            Skeletons,
            {"skeletons": [{"joints_px": [1, 2]}]},
            "joints_px is for 1 joints, but joint_names has 17",
        ),
        (Skeletons, {"skeletons": [{"joints_px": [1, 2, 3]}]}, "joints_px: needs 2 values for each joint"),
        (Skeletons, {"skeletons": [{"joints_px": [[1, 2, 3]] * 2}]}, "needs 2 values for each joint"),
        (Skeletons, {"skeletons": [{"joint_confidences": [1]}]}, "joint_confidences is for 1 joints"),
        (Skeletons, {"skeletons": [{"box_px": [1, 2]}]}, "box_px: has 2 values, not 4"),
        (Skeletons, {"skeletons": [{"id": 2}, {"id": 2}]}, "the same id"),
        (Skeletons, {"skeletons": [{"id": -1}]}, "id: -1 is not a whole number"),
        (Skeletons, {"skeletons": [{}] * 65}, "65 people; the limit is 64"),
        (Skeletons, {"skeletons": [{"appearance": [0] * 70000}]}, "the limit is 65536"),
        (Skeletons, {"joint_names": ["hip", "hip"]}, "a name twice"),
        (Skeletons, {"joint_names": list(map(str, range(257)))}, "257 joints; the limit is 256"),
        (Skeletons, {"skeleton": []}, "unknown field 'skeleton'; the fields are header"),
        (Objects, {"objects": [{}] * 513}, "513 objects; the limit is 512"),
        (Objects, {"objects": [{"hog": [1]}]}, "hog has 1 values; give 36 or none"),
        (Counter, {"objects": [{"action": "PUT"}]}, "'PUT' is none of"),
        (Counter, {"metric": "false"}, "metric: 'false' is not true or false"),
    ],
)
def test_record_that_cannot_be_meant_is_refused(record_type, fields, cause):
    with pytest.raises(HarError, match=cause):
        from_fields(record_type, fields)


def numbers(count):
    return st.lists(st.floats(width=32) | st.none(), min_size=count, max_size=count) | st.just([])


@pytest.mark.filterwarnings("error")
@given(numbers(4), numbers(6), numbers(2), numbers(4), st.floats())
def test_any_numbers_give_a_skeleton_that_is_safe_to_compute_with(pixels, meters, confidences, box, number):
    arrays = {
        "joints_px": pixels,
        "joints_m": meters,
        "joint_confidences": confidences,
        "box_px": box or None,
    }
    (person,) = people(arrays | {"confidence": number, "bearing_rad": number})
    assert person.joints_px.shape == (2, 2) and np.isfinite(person.joints_px).all()
    assert ((person.joint_confidences >= 0) & (person.joint_confidences <= 1)).all()
    assert not np.isinf(person.joints_m).any() and not math.isinf(person.bearing_rad)
    assert 0 <= person.confidence <= 1
    assert np.isfinite(person.box_px).all() or (person.joint_confidences < 0.5).all()
    assert {person.joints_px.dtype, person.joint_confidences.dtype, person.box_px.dtype} == {np.dtype("f4")}


_NAMES = st.sampled_from(
    ["header", "skeletons", "objects", "people", "id", "name", "box_px", "state", "position"]
)
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(_NAMES, inner, max_size=1),
    max_leaves=6,
)


@pytest.mark.parametrize("record_type", list(TOPICS)[:5])
@given(name=_NAMES, value=_JSON)
def test_any_json_gives_a_record_or_a_clear_error(record_type, name, value):
    for fields in (
        {name: value},
        *({items: [{name: value}]} for items in ("skeletons", "objects", "people")),
    ):
        with suppress(HarError):
            assert "header" in to_fields(from_fields(record_type, fields))
