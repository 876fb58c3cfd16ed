import resource

import numpy as np
import pytest
from scenes.answers import body, counter_at, header, timed

from har_nodes.errors import HarError
from har_nodes.recordings.video import read_video
from har_nodes.records import Frame, Skeletons
from har_nodes.views.overlay.video import filming


def film(path, records):
    with filming(path) as update:
        for record, time_s in timed(records):
            update(record, time_s)
    return list(read_video(path))


def frame(stamp_s, gray=0, size=(96, 128)):
    return Frame(header(stamp_s), np.full((*size, 3), gray, np.uint8))


@pytest.mark.parametrize("name", ["out.mp4", "out.AVI", "out.webm", "out.mkv", "out.mov"])
def test_a_video_has_the_sources_frames_and_speed(tmp_path, name):
    frames = film(tmp_path / name, [frame(1.7e9 + n / 15) for n in range(30)])
    assert len(frames) == 30
    assert frames[-1].header.stamp_s == pytest.approx(29 / 15, abs=0.02)
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(
    ("stamps_s", "duration_s"),
    [
        pytest.param([*np.arange(0, 2, 0.1), *np.arange(2, 4.1, 0.5)], 4, id="a rate that falls"),
        pytest.param([*np.arange(0, 2, 0.1), *np.arange(2, 4, 0.02)], 4, id="a rate that rises"),
        pytest.param([*np.arange(0, 2, 0.1), 1e6], 4, id="a long pause is cut"),
        pytest.param([0] * 60, 2, id="no stamps"),
    ],
)
def test_a_video_keeps_time(tmp_path, stamps_s, duration_s):
    frames = film(tmp_path / "out.avi", map(frame, stamps_s))
    assert frames[-1].header.stamp_s == pytest.approx(duration_s, abs=0.25)


def test_a_frame_shows_what_it_caused(tmp_path):
    someone = Skeletons(header(0.1), 128, 96, skeletons=(body(1, 64, 10, 80),))
    records = [
        counter_at(0, "", "UNCHANGED"),
        frame(0),
        frame(0.1),
        someone,
        frame(0.2),
        Skeletons(header(0.2)),
    ]
    assert [one.image_bgr.max() > 100 for one in film(tmp_path / "out.avi", records)] == [False, True, False]


def test_odd_and_changing_sizes_lose_no_frame(tmp_path):
    frames = film(tmp_path / "out.mp4", [frame(0, 50, (75, 101)), frame(0.1, 200, (200, 300))])
    assert [one.image_bgr.mean() for one in frames] == pytest.approx([50, 200], abs=10)


@pytest.mark.parametrize(
    "records",
    [
        [Skeletons(header(n / 10), 320, 240) for n in range(5)],
        [counter_at(n / 10, "cup", "UNCHANGED") for n in range(5)],
    ],
)
def test_a_recording_without_pixels_is_filmed_too(tmp_path, records):
    assert len(film(tmp_path / "out.mp4", records)) == 5


@pytest.mark.parametrize(("name", "words"), [("out.gif", "must end in"), ("out.mp4", "nothing to draw")])
def test_a_video_that_cannot_be_made_leaves_the_old_file(tmp_path, name, words):
    (tmp_path / name).write_text("old")
    with pytest.raises(HarError, match=words):
        film(tmp_path / name, [])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["out.mp4", "out.avi", "out.mkv"])
def test_a_full_disk_leaves_the_old_file(tmp_path, name):
    (tmp_path / name).write_text("old")
    noise = np.random.default_rng(0).integers(0, 256, (60, 96, 128, 3), np.uint8)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(HarError, match="is the disk full"):
            film(tmp_path / name, [Frame(header(n / 30), image) for n, image in enumerate(noise)])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
