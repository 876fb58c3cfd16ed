"""A bag as records: our /har/… topics if it has them, and otherwise its camera and odometry."""

import logging
import posixpath
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, get_args

from har_nodes.errors import HarError
from har_nodes.messages.cameras import CAMERA_INFO, IMAGE_TYPES, Camera, color_candidates, find_camera
from har_nodes.messages.clock import StampClock, restamped
from har_nodes.messages.convert import to_record, to_robot_pose
from har_nodes.messages.frames import FrameAssembler
from har_nodes.messages.images import encoding_of
from har_nodes.messages.layout import message_type, split_topic
from har_nodes.recordings.bag_files import Bag, BagMessage, deserialize
from har_nodes.records import Frame, Observation, RobotPose, Skeletons

MAX_BAD_AT_START = 30
_LOG = logging.getLogger(__name__)


def read_bag(
    path: Path | str, image_topic: str = "", depth_topic: str = ""
) -> Iterator[Frame | RobotPose | Observation]:
    """Yield the records in the order of recording. Naming `image_topic` chooses the camera in any case."""
    with Bag(path) as bag:
        topics = {} if image_topic else observation_topics(bag)
        if topics and (Skeletons in topics.values() or not color_candidates(bag.topics.items())):
            records: Iterator[Frame | RobotPose | Observation] = _observations(bag, topics)
        else:
            records = _frames(bag, bag_camera(bag, image_topic, depth_topic))
        count = 0
        for record in records:
            count += not isinstance(record, RobotPose)
            yield record
        if not count:
            raise HarError(f"{bag.path}: no frame could be read; it holds {bag.contents}")


def observation_topics(bag: Bag) -> dict[str, type]:
    """Return the record type of each /har/… topic."""
    by_message = {message_type(record_type): record_type for record_type in get_args(Observation)}
    topics = {topic: by_message[kind] for topic, kind in bag.topics.items() if kind in by_message}
    if len(namespaces := {split_topic(topic)[0] or "/" for topic in topics}) > 1:
        raise HarError(
            f"{bag.path} holds several robots ({', '.join(sorted(namespaces))}); "
            "keep the topics of one with `ros2 bag convert`"
        )
    return topics


def bag_camera(bag: Bag, image_topic: str = "", depth_topic: str = "") -> Camera:
    """Return the named camera, or the only color camera in the bag."""
    images = sorted(topic for topic, kind in bag.topics.items() if kind in IMAGE_TYPES)
    if not images:
        raise HarError(
            f"{bag.path}: no Image or CompressedImage, which are what is read; it holds {bag.contents}"
        )
    encodings = {}
    for topic in images:
        for message in islice(bag.messages([topic]), 1):
            with suppress(HarError):
                encodings[topic] = encoding_of(deserialize(message))
    image_topic, depth_topic = (name and "/" + name.lstrip("/") for name in (image_topic, depth_topic))
    try:
        camera = find_camera(bag.topics.items(), image_topic, depth_topic, encodings)
    except HarError as error:
        raise HarError(f"{bag.path}: {error}") from None
    for topic in (camera.color_topic, camera.depth_topic):
        if topic and topic not in images:
            raise HarError(f"{bag.path}: no images on {topic}; it has: {', '.join(images)}")
    return camera


def odometry_topic(bag: Bag, camera: Camera) -> str:
    """Return the odometry whose name is nearest to the camera's, or "" without any."""

    def nearness(topic: str) -> tuple[int, bool, int]:
        return len(posixpath.commonpath([topic, camera.color_topic])), topic.endswith("/odom"), -len(topic)

    topics = (topic for topic, kind in bag.topics.items() if kind == "nav_msgs/msg/Odometry")
    return max(topics, key=nearness, default="")


class _Skipping:
    """Passes over bad messages, as a running node does, unless there are no good ones."""

    def __init__(self, path: Path) -> None:
        self._path, self._first_error, self._bad, self._good = path, "", 0, 0

    def attempt(self, topic: str, read: Callable[..., Any], *arguments: Any) -> Any:
        try:
            record = read(*arguments)
        except HarError as error:
            self._first_error = self._first_error or f"{topic}: {error}"
            self._bad += 1
            if self._bad >= MAX_BAD_AT_START and not self._good:
                self.finish()
            return None
        self._good += isinstance(record, Frame | Observation)
        return record

    def finish(self) -> None:
        if self._bad and not self._good:
            raise HarError(f"{self._path}, {self._first_error}")
        if self._bad:
            _LOG.warning("%s: skipped %d bad messages, first on %s", self._path, self._bad, self._first_error)


def _observations(bag: Bag, topics: dict[str, type]) -> Iterator[Observation]:
    def read(message: BagMessage) -> Observation:
        record: Observation = to_record(topics[message.topic], deserialize(message))
        return restamped(record, clocks[message.topic], message.time_ns)

    skipping, clocks = _Skipping(bag.path), {topic: StampClock() for topic in topics}
    for message in bag.messages(topics):
        if record := skipping.attempt(message.topic, read, message):
            yield record
    skipping.finish()


def _frames(bag: Bag, camera: Camera) -> Iterator[Frame | RobotPose]:
    odometry = odometry_topic(bag, camera)
    info_topic = camera.info_topic if bag.topics.get(camera.info_topic) == CAMERA_INFO else ""
    reader = _FrameReader(bag.path, camera)
    # The camera info is often recorded just after the first image, which should have it too.
    for message in islice(bag.messages([info_topic]), 1):
        yield from reader.update(message)
    for message in bag.messages([camera.color_topic, camera.depth_topic, info_topic, odometry]):
        yield from reader.update(message)
    yield from reader.finish()


class _FrameReader:
    """Holds each color image back until its depth, or the next color image, has come."""

    def __init__(self, path: Path, camera: Camera) -> None:
        self._path, self._camera = path, camera
        self._assembler = FrameAssembler(camera)
        self._skipping, self._clock = _Skipping(path), StampClock()
        self._held: tuple[Any, int] | None = None
        self._had_depth = False

    def update(self, recorded: BagMessage) -> Iterator[Frame | RobotPose]:
        if (message := self._skipping.attempt(recorded.topic, deserialize, recorded)) is None:
            return
        if recorded.topic == self._camera.color_topic:
            yield from self._release()
            self._held = message, recorded.time_ns
            if not self._camera.depth_topic:
                yield from self._release()
        elif recorded.topic == self._camera.depth_topic:
            self._assembler.add_depth(message)
            if self._held and not self._assembler.awaits_depth(self._held[0]):
                yield from self._release()
        elif recorded.type == CAMERA_INFO:
            self._assembler.add_info(message)
        elif pose := self._skipping.attempt(recorded.topic, to_robot_pose, message):
            yield pose

    def finish(self) -> Iterator[Frame]:
        yield from self._release()
        self._skipping.finish()
        if self._assembler.info_note:
            _LOG.warning("%s: %s", self._path, self._assembler.info_note)
        if self._camera.depth_topic and not self._had_depth:
            _LOG.warning("%s: read without depth: %s", self._path, self._assembler.depth_note)

    def _release(self) -> Iterator[Frame]:
        if self._held is None:
            return
        (color, time_ns), self._held = self._held, None
        if frame := self._skipping.attempt(self._camera.color_topic, self._assembler.assemble, color):
            self._had_depth |= frame.depth_m is not None
            yield restamped(frame, self._clock, time_ns)
