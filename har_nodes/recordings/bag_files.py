"""ROS 1 bags and rosbag2 folders, SQLite and MCAP, as one stream of serialized ROS 2 messages."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from har_nodes.errors import HarError
from har_nodes.messages.layout import Field, Kind, layout, message_type
from har_nodes.records import TOPICS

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

    Of a ROS 1 bag, it has only the types that ROS 2 has too.
    """

    def __init__(self, path: Path | str) -> None:
        self.path = _located(Path(path))
        self._is_ros1 = self.path.is_file() and self.path.name.lower().endswith((".bag", ".bag.active"))
        with self._explained():
            self._reader = rosbag1.Reader(self.path) if self._is_ros1 else rosbag2.Reader(self.path)
            self._reader.open()
        self._connections = [
            connection
            for connection in self._reader.connections
            if connection.msgcount and (not self._is_ros1 or connection.msgtype in typestore().types)
        ]
        self.duration_s = self._reader.duration / 1e9
        self.topics = {_absolute(connection.topic): connection.msgtype for connection in self._connections}

    def __enter__(self) -> "Bag":
        return self

    def __exit__(self, *_: object) -> None:
        self._reader.close()

    def messages(self, topics: Collection[str] | None = None) -> Iterator[BagMessage]:
        """Yield the messages of these topics, or of all, in the order in which they were recorded."""
        wanted = [each for each in self._connections if topics is None or _absolute(each.topic) in topics]
        with self._explained():
            for connection, time_ns, data in self._reader.messages(wanted) if wanted else ():
                cdr = typestore().ros1_to_cdr(data, connection.msgtype) if self._is_ros1 else data
                yield BagMessage(_absolute(connection.topic), connection.msgtype, time_ns, cdr)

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


def _located(path: Path) -> Path:
    """Return the folder for a file of rosbag2 that cannot be read without it."""
    if not path.exists():
        raise HarError(f"{path}: no such file or folder")
    if path.name == "metadata.yaml" or path.suffix == ".zstd":
        path = path.parent
    if path.is_dir() and not (path / "metadata.yaml").is_file():
        if any(file.suffix in (".db3", ".mcap", ".zstd") for file in path.iterdir()):
            raise HarError(f"{path}: no metadata.yaml, so the bag was cut off; try `ros2 bag reindex`")
        raise HarError(f"{path}: a folder, but not a bag, which has a metadata.yaml; name one file")
    return path
