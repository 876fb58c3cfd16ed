import select
import socket
import struct
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from har_nodes.errors import HarError
from har_nodes.recordings.photos import read_photo
from har_nodes.recordings.sources import read_source, source_duration_s

PICTURE = np.zeros((32, 64, 3), np.uint8)
PICTURE[:16, :16] = 255


def looks_like(image, expected):
    return image.shape == expected.shape and np.abs(image - expected.astype(int)).mean() < 5


def write_video(path, codec="mp4v", count=10):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*codec), 10, (64, 32))
    for _ in range(count):
        writer.write(PICTURE)
    writer.release()
    return bytearray(path.read_bytes())


@pytest.mark.parametrize(("turns", "cos", "sin"), [(0, 1, 0), (1, 0, 1), (2, -1, 0), (3, 0, -1)])
def test_phone_video_comes_out_upright(tmp_path, turns, cos, sin):
    data = write_video(tmp_path / "phone.mp4")
    matrix = (value << 16 for value in (cos, sin, 0, -sin, cos))  # The track's, turning clockwise.
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, *matrix)
    (tmp_path / "phone.mp4").write_bytes(data)
    assert looks_like(next(read_source(tmp_path / "phone.mp4")).image_bgr, np.rot90(PICTURE, -turns))


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((-1, 0, 0, 0, 1), PICTURE[:, ::-1]),
        ((1, 0, 0, 0, -1), PICTURE[::-1]),
        ((0, 1, 0, 1, 0), PICTURE.transpose(1, 0, 2)),
        ((0, -1, 0, -1, 0), PICTURE[::-1, ::-1].transpose(1, 0, 2)),
    ],
)
def test_mirrored_video_comes_out_as_a_player_shows_it(tmp_path, matrix, shown):
    data = write_video(tmp_path / "selfie.mp4")
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, *(value << 16 for value in matrix))
    (tmp_path / "selfie.mp4").write_bytes(data)
    assert looks_like(next(read_source(tmp_path / "selfie.mp4")).image_bgr, shown)


def test_video_with_a_variable_rate_is_on_time(tmp_path):
    data = write_video(tmp_path / "phone.mp4")
    table = data.rindex(b"stts") + 8
    (ticks,) = struct.unpack_from(">I", data, table + 8)
    data[table : table + 12] = struct.pack(">5I", 2, 5, ticks // 2, 5, ticks * 3 // 2)
    for box in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stts"):
        at = data.rindex(box) - 4
        struct.pack_into(">I", data, at, struct.unpack_from(">I", data, at)[0] + 8)
    (tmp_path / "phone.mp4").write_bytes(data)
    stamps_s = [frame.header.stamp_s for frame in read_source(tmp_path / "phone.mp4")]
    assert stamps_s == pytest.approx([0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.4, 0.55, 0.7, 0.85])
    assert source_duration_s(tmp_path / "phone.mp4") == pytest.approx(1)


def test_video_that_ends_early_is_read_with_a_warning(tmp_path, caplog):
    data = write_video(tmp_path / "cut.avi", "MJPG", 100)
    (tmp_path / "cut.avi").write_bytes(data[: len(data) // 2])
    assert 20 < len(list(read_source(tmp_path / "cut.avi"))) < 60
    assert "may be cut off" in caplog.text


@pytest.mark.parametrize("name", ["notes.txt", "notes.mp4"])
def test_text_is_not_a_video(tmp_path, name):
    (tmp_path / name).write_text("Some notes.\n" * 500)
    with pytest.raises(HarError, match=f"{name}: not a video"):
        list(read_source(tmp_path / name))
    assert source_duration_s(tmp_path / name) is None


@pytest.mark.skipif(cv2.__version__ == "4.5.4", reason="this OpenCV cannot silence FFmpeg")
def test_decoder_says_nothing_on_stderr(tmp_path):
    (tmp_path / "cut.mp4").write_bytes(write_video(tmp_path / "cut.mp4")[:300])
    code = "import sys, har_nodes.recordings.sources as s; print(s.source_duration_s(sys.argv[1]))"
    command = [sys.executable, "-c", code, tmp_path / "cut.mp4"]
    result = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)
    assert (result.stdout, result.stderr) == ("None\n", "")


def test_neither_a_url_nor_a_playlist_opens_a_connection(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/clip.ts"
        (tmp_path / "list.m3u8").write_text(
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n"
        )
        for source, cause in ((url, "no such file"), (tmp_path / "list.m3u8", "not a video")):
            with pytest.raises(HarError, match=cause):
                list(read_source(source))
        assert select.select([server], [], [], 0)[0] == []


def test_file_named_like_a_protocol_or_a_webcam_is_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = write_video(tmp_path / "clip.mp4")
    for name in ("concat:12%d é.mp4", "7"):
        Path(name).write_bytes(data)
        assert len(list(read_source(name))) == 10


def test_missing_webcam_is_one_clear_line(capfd):
    with pytest.raises(HarError, match="cannot open webcam 63"):
        next(read_source("63"))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (6, 1), (3, 2), (8, 3)])
def test_photo_comes_out_upright(tmp_path, orientation, turns):
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x0112, 3, 1, orientation, 0, 0)
    jpeg = cv2.imencode(".jpg", PICTURE)[1].tobytes()
    (tmp_path / "é.JPG").write_bytes(
        jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:]
    )
    (frame,) = read_source(tmp_path / "é.JPG")
    assert looks_like(frame.image_bgr, np.rot90(PICTURE, -turns))


@pytest.mark.parametrize("suffix", [".png", ".bmp", ".webp", ".tif"])
def test_other_photo_formats_are_read(tmp_path, suffix):
    cv2.imwrite(str(tmp_path / f"photo{suffix}"), PICTURE[..., 0])
    assert looks_like(read_photo(tmp_path / f"photo{suffix}").image_bgr, PICTURE)


def test_large_photo_is_reduced(tmp_path):
    cv2.imwrite(str(tmp_path / "wide.png"), np.zeros((20, 8192), np.uint8))
    assert read_photo(tmp_path / "wide.png").image_bgr.shape == (10, 4096, 3)


@pytest.mark.parametrize(("length", "cause"), [(0, "neither JPEG nor PNG"), (-20, "truncated")])
def test_broken_photo_is_named(tmp_path, length, cause):
    (tmp_path / "photo.jpg").write_bytes(cv2.imencode(".jpg", PICTURE)[1].tobytes()[:length])
    with pytest.raises(HarError, match=rf"photo\.jpg is {cause}"):
        read_photo(tmp_path / "photo.jpg")
