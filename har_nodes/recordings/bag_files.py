"""ROS 1 bags and rosbag2 folders, SQLite and MCAP, as one stream of serialized ROS 2 messages."""

import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import yaml
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from har_nodes.errors import HarError
from har_nodes.messages.layout import Field, Kind, layout, message_type
from har_nodes.records import TOPICS

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_STORAGE_SUFFIXES = (".db3", ".mcap", ".zstd")
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_SCALARS = {int: "uint32", float: "float32", str: "string", bool: "bool"}


class BagMessage(NamedTuple):
    topic: str
    type: str
    time_ns: int
    cdr: bytes | memoryview


def _field_type(field: Field) -> str:
    match field.kind:
        case Kind.HEADER:
            return "std_msgs/msg/Header"
        case Kind.CONSTANT:
            return "uint8"
        case Kind.ARRAY:
            return f"float32[{field.detail[0] if field.detail[0] > 0 else ''}]"
        case Kind.TEXTS:
            return "string[]"
        case Kind.RECORD:
            return message_type(field.detail)
        case Kind.RECORDS:
            return f"{message_type(field.detail)}[]"
    return _SCALARS[field.detail]


def _register(store: Typestore, record_type: type) -> None:
    if (name := message_type(record_type)) not in store.types:
        for field in layout(record_type):
            if field.kind in (Kind.RECORD, Kind.RECORDS):
                _register(store, field.detail)
        definition = "\n".join(f"{_field_type(field)} {field.name}" for field in layout(record_type))
        store.register(get_types_from_msg(definition, name))


@cache
def typestore() -> Typestore:
    """The standard messages and ours. Bags from Humble carry no definitions, and a pip install no `msg/`."""
    store = get_typestore(Stores.ROS2_HUMBLE)
    for record_type in TOPICS:
        _register(store, record_type)
    return store


def deserialize(message: BagMessage) -> Any:
    try:
        return typestore().deserialize_cdr(message.cdr, message.type)
    except Exception:  # rosbags lets through whatever its generated code raises.
        raise HarError(f"not a whole {message.type}") from None


class Bag:
    """An open bag. `topics` maps each topic that has messages to its type, such as sensor_msgs/msg/Image.

    Of a ROS 1 bag, it has only the types that ROS 2 has too. Of a rosbag2 folder, metadata.yaml only lists
    the files: rosbags would pass over every topic of which it says something else than the files do.
    """

    def __init__(self, path: Path | str) -> None:
        self.path = _located(Path(path))
        self._is_ros1 = self.path.is_file() and self.path.name.lower().endswith((".bag", ".bag.active"))
        with self._explained(), ExitStack() as stack:
            self._readers = [stack.enter_context(self._reader(file, stack)) for file in _files(self.path)]
            self._stack = stack.pop_all()
        filled = [reader for reader in self._readers if reader.message_count]
        self.duration_s = (filled[-1].end_time - filled[0].start_time) / 1e9 if filled else 0.0
        self._all_topics = {
            _absolute(connection.topic): connection.msgtype
            for reader in self._readers
            for connection in reader.connections
            if connection.msgcount
        }
        self.topics = {
            topic: kind
            for topic, kind in self._all_topics.items()
            if not self._is_ros1 or kind in typestore().types
        }

    def __enter__(self) -> "Bag":
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def contents(self) -> str:
        """Every topic and its type, for an error message."""
        named = (f"{topic} ({kind.rpartition('/')[2]})" for topic, kind in sorted(self._all_topics.items()))
        return ", ".join(named) or "no messages"

    def messages(self, topics: Collection[str] | None = None) -> Iterator[BagMessage]:
        """Yield the messages of these topics, or of all, in the order in which they were recorded."""
        names = self.topics.keys() & (self.topics if topics is None else topics)
        with self._explained():
            for reader in self._readers:
                wanted = [each for each in reader.connections if _absolute(each.topic) in names]
                for connection, time_ns, data in reader.messages(wanted) if wanted else ():
                    cdr = self._cdr(data, connection.msgtype)
                    yield BagMessage(_absolute(connection.topic), connection.msgtype, time_ns, cdr)

    def _cdr(self, data: bytes, kind: str) -> bytes | memoryview:
        if self._is_ros1:
            return typestore().ros1_to_cdr(data, kind)
        return zstd.decompress(data) if data[:4] == _ZSTD_MAGIC else data

    def _reader(self, file: Path, stack: ExitStack) -> Any:
        if self._is_ros1:
            return rosbag1.Reader(file)
        if file.suffix == ".zstd":
            unpacked = Path(stack.enter_context(TemporaryDirectory()), f"bag{Path(file.stem).suffix}")
            with zstd.open(file) as packed, unpacked.open("wb") as target:
                shutil.copyfileobj(packed, target)
            return rosbag2.Reader(unpacked)
        if set(str(file)) & set("#?%"):  # rosbags puts the path into SQLite's URI as it is.
            link = Path(stack.enter_context(TemporaryDirectory()), f"bag{file.suffix}")
            link.symlink_to(file.absolute())
            return rosbag2.Reader(link)
        return rosbag2.Reader(file)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except PermissionError as error:
            raise HarError(f"cannot read {self.path}: {error.strerror}") from error
        except Exception as error:  # A damaged bag fails in SQLite, zstd, struct or rosbags itself.
            cause = " ".join(str(error).split())[:160] or type(error).__name__
            repair = "`rosbag reindex`" if self._is_ros1 else "`mcap recover` or `ros2 bag reindex`"
            raise HarError(f"{self.path}: the bag is cut off or damaged ({cause}); try {repair}") from error


def _absolute(topic: str) -> str:
    return "/" + topic.lstrip("/")


def _files(path: Path) -> list[Path]:
    """Return the files that hold a bag's messages, in the order of recording."""
    if not path.is_dir():
        return [path]
    metadata = yaml.safe_load((path / "metadata.yaml").read_bytes())["rosbag2_bagfile_information"]
    return [path / Path(name).name for name in metadata["relative_file_paths"]]


def _located(path: Path) -> Path:
    """Return the folder that a metadata.yaml or a compressed file stands for, and otherwise `path`."""
    if not path.exists():
        raise HarError(f"{path}: no such file or folder")
    if path.name == "metadata.yaml" or (path.suffix == ".zstd" and path.with_name("metadata.yaml").is_file()):
        path = path.parent
    if path.is_dir() and not (path / "metadata.yaml").is_file():
        if any(file.suffix in _STORAGE_SUFFIXES for file in path.iterdir()):
            raise HarError(f"{path}: no metadata.yaml, so the bag was cut off; try `ros2 bag reindex`")
        raise HarError(f"{path}: a folder, but not a bag, which has a metadata.yaml; name one file")
    return path
