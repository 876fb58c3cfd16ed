import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from disk_faults import FAULTS, contents, fail_at_every_write, in_a_child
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


def test_write_that_fails_midway_is_one_line(tmp_path):
    script = """
import pathlib, resource, sys, numpy
from har_nodes import errors, storage
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
try:
    storage.save_arrays(pathlib.Path("a.npz"), "model", 1, {}, {"x": numpy.random.rand(9999)})
except errors.HarError as error:
    sys.exit(str(error))
"""
    done = subprocess.run([sys.executable, "-Bc", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stderr == "cannot write a.npz: File too large\n" and not contents(tmp_path)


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


def test_scratch_that_a_kill_left_goes_with_the_next_write_and_one_in_use_stays(tmp_path):
    def write():
        with storage.replacing(tmp_path / "killed.txt") as scratch:
            scratch.write_text("half")
            os.kill(os.getpid(), signal.SIGKILL)

    assert in_a_child(write) == -signal.SIGKILL and len(list(tmp_path.iterdir())) == 1
    with storage.replacing(tmp_path / "slow.txt") as slow:
        slow.write_text("slow")
        with storage.replacing(tmp_path / "quick.txt") as quick:
            quick.write_text("quick")
    assert contents(tmp_path) == {"slow.txt": b"slow", "quick.txt": b"quick"}


def test_changes_that_overlap_all_count(tmp_path):
    (path := tmp_path / "count.txt").write_text("0")

    def count(_):
        with storage.changing(path):
            number = int(path.read_text())
            time.sleep(0.01)
            with storage.replacing(path) as scratch:
                scratch.write_text(str(number + 1))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(count, range(6)))
    assert contents(tmp_path) == {"count.txt": b"6"}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_change_of_several_files_happens_whole_or_not_at_all(tmp_path, fault):
    (tmp_path / "before").mkdir()
    for name in ("main", "moved", "removed", "replaced"):
        (tmp_path / "before" / name).write_text(name)

    def work(folder):
        with storage.changing(folder / "main") as change:
            change.move(folder / "moved", folder / "a" / "b" / "moved")
            change.remove(folder / "removed")
            change.write(folder / "replaced").write_text("new")
            change.write(folder / "main").write_text("new")

    def settle(folder):
        with storage.changing(folder / "main"):
            pass

    after = fail_at_every_write(tmp_path / "before", fault, work, settle)
    assert after == {"a": None, "a/b": None, "a/b/moved": b"moved", "main": b"new", "replaced": b"new"}


def test_a_full_disk_is_one_line_that_names_the_users_file(tmp_path):
    with (
        pytest.raises(HarError) as refusal,
        storage.changing(tmp_path / "model.npz") as change,
        storage.replacing(change.write(tmp_path / "model.npz")),
    ):
        Path("/dev/full").write_text("model")
    assert str(refusal.value).startswith(f"cannot write {tmp_path}/model.npz: the disk is full;")
    assert not contents(tmp_path)
