"""Which camera the parameters mean, and the likely reason when it is silent."""

import math
import time
from dataclasses import dataclass, replace

from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy
from rclpy.validate_topic_name import validate_topic_name

from har_nodes.errors import HarError
from har_nodes.messages import cameras
from har_nodes.ros.frame_loss import loss_advice

_LOOK_PERIOD_S = 1.0


@dataclass(frozen=True)
class CameraChoice:
    """`taken` is a camera that has another job, and so is never the one that is found."""

    preset: str = ""
    image_topic: str = ""
    depth_topic: str = ""
    transport: str = "raw"
    with_depth: bool = True
    optical_frame: str = ""
    taken: "CameraChoice | None" = None

    def __post_init__(self) -> None:
        if self.preset:
            cameras.preset(self.preset)
        for topic in filter(None, (self.image_topic, self.depth_topic)):
            try:
                validate_topic_name(topic)
            except InvalidTopicNameException:
                raise HarError(f"{topic!r} is not a valid topic name") from None

    @classmethod
    def named(cls, name: str, transport: str) -> "CameraChoice":
        """Return the color stream of a preset or, if there is none of that name, of a topic."""
        try:
            return cls(preset=name, transport=transport, with_depth=False)
        except HarError:
            return cls(image_topic=name, transport=transport, with_depth=False)

    @property
    def automatic(self) -> bool:
        return not (self.preset or self.image_topic)

    def resolve(self, node: Node) -> cameras.Camera:
        """Return full topic names. Only an automatic choice depends on listing topics."""
        if self.automatic:
            camera = cameras.find_camera(self._candidates(node), depth_topic=self.depth_topic)
        else:
            known = cameras.preset(self.preset) if self.preset else cameras.Camera("")
            # Depth that may be there at best belongs to the preset's own color topic.
            own_depth = "" if self.image_topic and known.depth_optional else known.depth_topic
            camera = cameras.named_camera(
                self.image_topic or known.color_topic,
                self.depth_topic or own_depth,
                depth_optional=known.depth_optional and not self.depth_topic,
                optical_frames=known.optical_frames,
            )
        camera = cameras.with_transport(camera, self.transport)
        camera = camera if self.with_depth else replace(camera, depth_topic="")
        names = (camera.color_topic, camera.depth_topic, camera.info_topic)
        color, depth, info = (name and node.resolve_topic_name(name) for name in names)
        namespace = f"{node.get_namespace()}/".lstrip("/")
        frames = {name: frame.format(namespace=namespace) for name, frame in camera.optical_frames.items()}
        return cameras.Camera(color, depth, info, camera.depth_optional, frames | {"*": self.optical_frame})

    def _candidates(self, node: Node) -> list[tuple[str, str]]:
        inside = node.get_namespace().rstrip("/") + "/"
        taken = self.taken and self.taken.resolve(node).color_topic.removesuffix("/compressed")
        return [
            (name, kind)
            for name, kind in published_images(node)
            if name.startswith(inside) and name.removesuffix("/compressed") != taken
        ]


class CameraSearch:
    """Topics turn up one by one, so an automatic choice counts once two looks in a row agree on it."""

    def __init__(self, node: Node, choice: CameraChoice) -> None:
        self.problem = ""
        self._node, self._choice = node, choice
        self._camera = None if choice.automatic else choice.resolve(node)
        self._seen: cameras.Camera | None = None
        self._looked_s = -math.inf

    def camera(self) -> cameras.Camera | None:
        """Return the camera last found. While there is none, `problem` says why."""
        if self._choice.automatic and time.monotonic() - self._looked_s >= _LOOK_PERIOD_S:
            self._looked_s, before = time.monotonic(), self._seen
            try:
                self._seen, self.problem = self._choice.resolve(self._node), ""
            except HarError as error:
                self._seen, self.problem = None, f"no images: {error}. Set `camera` or `image_topic`"
            if self._seen and self._seen == before:
                self._camera = self._seen
        return self._camera


def published_images(node: Node) -> list[tuple[str, str]]:
    """Return the name and type of each image topic that has a publisher."""
    return [
        (name, kind)
        for name, kinds in node.get_topic_names_and_types()
        for kind in kinds
        if kind in (cameras.IMAGE, cameras.COMPRESSED_IMAGE) and node.count_publishers(name)
    ]


def why_silent(node: Node, topic: str) -> str:
    publishers = node.get_publishers_info_by_topic(topic)
    expected = cameras.COMPRESSED_IMAGE if cameras.is_compressed_topic(topic) else cameras.IMAGE
    offers = [info.qos_profile.reliability for info in publishers]
    others = [] if publishers else cameras.color_candidates(published_images(node))
    if f"{topic}/compressed" in others:
        cause = "it is there only compressed. Set transport to compressed"
    elif topic.removesuffix("/compressed") in others:
        cause = "it is there only raw. Install compressed_image_transport beside the camera's driver"
    elif others:
        cause = f"nobody publishes it. Set image_topic to one that is there: {', '.join(others)}"
    elif not publishers:
        cause = (
            "nobody publishes it. Start the camera (a docked TurtleBot 4 turns it off); check ROS_DOMAIN_ID"
        )
    elif publishers[0].topic_type != expected:
        cause = f"it carries {publishers[0].topic_type}, and a topic of this name should carry {expected}"
    elif expected != cameras.IMAGE or ReliabilityPolicy.BEST_EFFORT in offers:
        cause = f"its publisher has stopped, or its frames are lost on the way: {loss_advice(topic)}"
    else:
        cause = "its publisher sends nothing. Check the camera; across Wi-Fi, set transport to compressed"
    for name, setting in cameras.DRIVER_SETTINGS.items():
        if not publishers and topic.removesuffix("/compressed").endswith(name):
            cause += f". For this topic, {setting}"
    return f"no images on {topic}: {cause}"
