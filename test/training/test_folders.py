import shutil
import weakref

import cv2
import pytest
from bag_writing import write_bag
from scenes.actors import act

from har_nodes.errors import HarError
from har_nodes.recordings.jsonl import to_line, write_jsonl
from har_nodes.records import Objects, Skeletons
from har_nodes.training.fit import Options, train
from har_nodes.training.folders import FileClips, labelled_files, read_folders


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def large(folder):
    """Three recordings, of which only the first may stay in memory, a late span and a bad file."""
    for label in ("flying", "hanging", "stretching"):
        write_jsonl(folder / label / "a.jsonl", act(label, duration_s=2))
    (folder / "stretching" / "a.csv").write_text("start,end,label\n0,1,stretching\n90,95,late\n")
    (folder / "stretching" / "cut.jsonl").write_text('{"topic": ')
    return FileClips(labelled_files(folder), None, "large", most_kept=30)


def test_subfolders_name_the_labels_however_they_are_typed(folder):
    write_jsonl(folder / "Arms Up" / "a.jsonl", act("stretching", duration_s=1))
    write_jsonl(folder / "arms-up" / "monday" / "B.JSONL", act("stretching", duration_s=1))
    (folder / "flying").mkdir()
    write_bag(folder / "flying" / "bag", act("flying", duration_s=1, start_s=5))
    clips = read_folders(folder)
    assert [clip.label for clip in clips] == ["arms_up", "arms_up", "flying"]
    assert [len(clip.observations) for clip in clips] == [11, 11, 11]


@pytest.mark.parametrize(
    "name",
    [
        "flying/cut.jsonl",
        "flying/cut.mp4",
        "flying/cut.jpg",
        "flying/photo.heic",
        "unlabelled.jsonl",
        "flying/god.csv",
    ],
)
def test_a_bad_file_is_named_and_skipped(folder, capsys, name):
    write_jsonl(folder / "flying" / "good.jsonl", act("flying", duration_s=1))
    (folder / name).write_text('{"topic": ')
    (folder / "flying" / "._good.jsonl").write_text("from a Mac")
    assert [clip.source for clip in read_folders(folder)] == [str(folder / "flying" / "good.jsonl")]
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("skipped") and name in line


def test_a_spreadsheet_labels_a_long_recording_from_its_first_stamp(folder, capsys):
    write_jsonl(folder / "day.jsonl", act("hanging", duration_s=40, start_s=1000))
    (folder / "Day.CSV").write_text(
        "\ufeffStart;End;Label\r\n1;2,5;Resting\r\n;;\r\n0:30;0:32;Waiting\r\n90;95;Late\r\n"
    )
    clips = read_folders(folder)
    frames = [
        [r for r in c.observations if isinstance(r, Skeletons) and c.covers(r.header.stamp_ns)] for c in clips
    ]
    assert [clip.label for clip in clips] == ["resting", "waiting"]
    assert [(len(part), part[0].header.stamp_s) for part in frames] == [(15, 1001), (20, 1030)]
    assert isinstance(clips[1].observations[0], Objects)
    assert "90-95 s: the recording ends at 39.9 s" in capsys.readouterr().err


def test_a_folder_that_links_to_itself_is_read_once(folder):
    write_jsonl(folder / "flying" / "a.jsonl", act("flying", duration_s=1))
    (folder / "flying" / "again").symlink_to(folder)
    assert len(read_folders(folder)) == 1


def test_nothing_to_read_is_one_clear_error(folder):
    with pytest.raises(HarError, match="no such file or folder"):
        read_folders(folder)
    folder.mkdir()
    with pytest.raises(HarError, match="holds no videos"):
        read_folders(folder)


def test_a_large_set_does_not_stay_in_memory(large):
    alive = [weakref.ref(clip) for clip in large]
    assert [clip() is not None for clip in alive] == [True, False, False]


def test_a_large_set_trains_the_same_model_and_names_each_problem_once(large, folder, capsys):
    options = Options(features="paper")
    streamed = train(large, options).activity
    assert len(capsys.readouterr().err.splitlines()) == 2
    held = train(read_folders(folder), options).activity
    assert streamed.labels == held.labels == ("flying", "hanging", "stretching")
    assert streamed.weights.tobytes() == held.weights.tobytes()


@pytest.mark.parametrize("has_home", [True, False])
def test_a_large_set_is_read_once_and_leaves_no_file(large, folder, har_home, has_home):
    if not has_home:
        har_home.write_text("a file, in which no folder can be made")
    first = [[*map(to_line, clip.observations)] for clip in large]
    shutil.rmtree(folder)
    assert [[*map(to_line, clip.observations)] for clip in large] == first
    assert len(first) == 3
    assert not list(har_home.glob("cache/*"))


def test_a_photo_goes_through_the_networks_once_wherever_it_moves(folder, har_home, weights, person_photo):
    (folder / "waiting").mkdir(parents=True)
    cv2.imwrite(str(folder / "waiting" / "a.png"), person_photo)
    with pytest.raises(HarError, match="har models"):
        read_folders(folder)
    (first,) = read_folders(folder, weights)
    (cached,) = har_home.glob("cache/*/*")
    written_ns = cached.stat().st_mtime_ns

    shutil.move(folder / "waiting", folder / "standing")
    (again,) = read_folders(folder, weights)
    assert (again.label, again.photo, cached.stat().st_mtime_ns) == ("standing", True, written_ns)
    people = (clip.observations[1].skeletons[0] for clip in (first, again))
    assert len({(person.joints_px.tobytes(), person.appearance.tobytes()) for person in people}) == 1

    cached.write_bytes(b"damaged")
    both = FileClips(labelled_files(folder), weights, "photos", mirror_photos=True)
    plain, mirrored = (sorted(one.box_px[0] for one in clip.observations[1].skeletons) for clip in both)
    assert plain and mirrored and plain != mirrored


def test_a_home_that_cannot_be_written_only_costs_the_cache(folder, har_home, weights, person_photo):
    (folder / "waiting").mkdir(parents=True)
    cv2.imwrite(str(folder / "waiting" / "a.png"), person_photo)
    har_home.write_text("Not a folder, which stops root too.")
    assert [clip.label for clip in read_folders(folder, weights)] == ["waiting"]
