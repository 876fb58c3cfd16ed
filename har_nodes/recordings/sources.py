"""Anything that a user can name as a source, as one stream of records."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, get_args

from har_nodes.errors import HarError
from har_nodes.recordings import jsonl, photos, video
from har_nodes.records import Frame, Observation, RobotPose

SourceKind = Literal["bag", "recording", "photo", "video"]
BAG_SUFFIXES = (".bag", ".db3", ".mcap", ".bag.active", ".db3.zstd", ".mcap.zstd")
_SUFFIXES: dict[SourceKind, tuple[str, ...]] = {
    "bag": BAG_SUFFIXES,
    "recording": jsonl.SUFFIXES,
    "photo": photos.SUFFIXES,
    "video": video.SUFFIXES,
}


def source_kind(path: Path) -> SourceKind | None:
    """Tell what `path` is by its name; a folder is a bag if it has rosbag2's metadata.yaml."""
    if path.is_dir():
        return "bag" if (path / "metadata.yaml").is_file() else None
    return next((kind for kind, endings in _SUFFIXES.items() if path.name.lower().endswith(endings)), None)


def is_webcam(source: Path | str) -> bool:
    return str(source).isdecimal() and len(str(source)) < 4 and not Path(source).exists()


def read_source(
    source: Path | str, image_topic: str = "", depth_topic: str = ""
) -> Iterator[Frame | RobotPose | Observation]:
    """Return the records of a video, webcam number, photo, bag or JSON Lines file, in order."""
    if is_webcam(source):
        return video.read_webcam(int(str(source)))
    path = Path(source).expanduser()
    if not path.exists():
        raise HarError(f"{source}: no such file or folder. A source is a file, a bag or a webcam's number")
    kind = source_kind(path)
    if kind == "bag" or path.is_dir() or path.name == "metadata.yaml":
        from har_nodes.recordings.bags import read_bag  # rosbags is slow to import.

        return read_bag(path, image_topic, depth_topic)
    if kind == "recording":
        return jsonl.read_jsonl(path, get_args(Observation))
    return iter([photos.read_photo(path)]) if kind == "photo" else video.read_video(path)


def source_duration_s(source: Path | str) -> float | None:
    """Return how long a video or bag says it is, for a progress bar; None for others, and if unreadable."""
    path = Path(source).expanduser()
    with suppress(HarError, OSError):
        if source_kind(path) == "video":
            return video.video_duration_s(path) or None
        # Opening a bag that is compressed by file would unpack all of it.
        if source_kind(path) == "bag" and not any(path.glob("*.zstd")) and path.suffix != ".zstd":
            from har_nodes.recordings.bag_files import Bag

            with Bag(path) as bag:
                return bag.duration_s or None
    return None
