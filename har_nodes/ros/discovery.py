"""Which camera the parameters mean, and the likely reason when it is silent."""

from dataclasses import dataclass, replace

from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy
from rclpy.validate_topic_name import validate_topic_name

from har_nodes.errors import HarError
from har_nodes.messages import cameras
from har_nodes.ros.frame_loss import LOSS_ADVICE


@dataclass(frozen=True)
class CameraChoice:
    preset: str = ""
    image_topic: str = ""
    depth_topic: str = ""
    transport: str = "raw"
    with_depth: bool = True

    def __post_init__(self) -> None:
        if self.preset:
            cameras.preset(self.preset)
        for topic in filter(None, (self.image_topic, self.depth_topic)):
            try:
                validate_topic_name(topic)
            except InvalidTopicNameException:
                raise HarError(f"{topic!r} is not a valid topic name") from None

    def resolve(self, node: Node) -> cameras.Camera:
        """Return full topic names. Only without a preset or topic does this depend on listing topics."""
        if self.preset:
            known = cameras.preset(self.preset)
            camera = cameras.named_camera(
                self.image_topic or known.color_topic, self.depth_topic or known.depth_topic
            )
        elif self.image_topic:
            camera = cameras.named_camera(self.image_topic, self.depth_topic)
        else:
            inside = node.get_namespace().rstrip("/") + "/"
            topics = [(name, kind) for name, kind in published_images(node) if name.startswith(inside)]
            camera = cameras.find_camera(topics, depth_topic=self.depth_topic)
        camera = cameras.with_transport(camera, self.transport)
        camera = camera if self.with_depth else replace(camera, depth_topic="")
        names = (camera.color_topic, camera.depth_topic, camera.info_topic)
        return cameras.Camera(*(name and node.resolve_topic_name(name) for name in names))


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
    if not publishers:
        others = cameras.color_candidates(published_images(node))
        cause = "nobody publishes it. " + (
            f"Set image_topic to one that is there: {', '.join(others)}"
            if others
            else "Start the camera's driver (a docked TurtleBot 4 turns it off), and check ROS_DOMAIN_ID"
        )
    elif publishers[0].topic_type != expected:
        cause = f"it carries {publishers[0].topic_type}, and a topic of this name should carry {expected}"
    elif any(info.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for info in publishers):
        cause = f"its publisher has stopped, or its frames are lost on the way: {LOSS_ADVICE}"
    else:
        cause = "its publisher sends nothing. Check the camera; across Wi-Fi, set transport to compressed"
    return f"no images on {topic}: {cause}"
