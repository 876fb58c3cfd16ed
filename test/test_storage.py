from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from har_nodes import storage
from har_nodes.errors import HarError


def test_failed_write_leaves_the_old_file_and_no_scratch(tmp_path):
    path = tmp_path / "book.yaml"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), storage.replacing(path) as scratch:
        scratch.write_text("half of the n")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("book.yaml", "old")]


def test_folder_is_not_replaced(tmp_path):
    with pytest.raises(HarError, match="name a file"):
        storage.save_arrays(tmp_path, "model", 1, {}, {})


@pytest.mark.parametrize(
    ("kind", "version", "words"), [("gallery", 2, "not a gallery"), ("model", 1, "newer")]
)
def test_file_of_another_kind_or_a_later_format_is_refused(tmp_path, kind, version, words):
    storage.save_arrays(tmp_path / "a.npz", "model", 2, {}, {})
    with pytest.raises(HarError, match=words):
        storage.load_arrays(tmp_path / "a.npz", kind, version)


@pytest.fixture(scope="module")
def stored(tmp_path_factory) -> Path:
    path = tmp_path_factory.mktemp("storage") / "a.npz"
    storage.save_arrays(path, "model", 1, {"labels": ["eating"]}, {"weights": np.arange(50.0)})
    return path


@given(place=st.floats(0, 1, exclude_max=True), value=st.integers(0, 255))
def test_file_with_a_changed_byte_is_refused_or_gives_no_wrong_value(stored, place, value):
    content = bytearray(stored.read_bytes())
    content[int(place * len(content))] = value
    (changed := stored.with_name("changed.npz")).write_bytes(content)
    try:
        facts, arrays = storage.load_arrays(changed, "model", 1)
    except HarError as error:
        assert "changed.npz" in str(error)
    else:
        assert facts["labels"] == ["eating"]
        assert all(np.array_equal(array, np.arange(50.0)) for array in arrays.values())
