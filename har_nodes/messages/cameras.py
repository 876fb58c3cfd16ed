"""Which topics make up a camera: from a preset, or from the topics that a bag or a running system has."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from har_nodes.errors import HarError
from har_nodes.messages.images import DEPTH_ENCODINGS
from har_nodes.names import canonical_name

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
IMAGE_TYPES = (IMAGE, COMPRESSED_IMAGE)
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
TRANSPORTS = ("raw", "compressed")

_TRANSPORT = re.compile(r"/compressed(Depth)?$")
_ALIGNED = re.compile(r"aligned_depth_to_color|depth_registered|depth_to_(rgb|color)")
# RealSense publishes the depth sensor's own view under this name, whatever its settings.
_UNALIGNED = re.compile(r"(^|/)depth/image_rect_raw")
# image_transport advertises each of its plugins for every image, also those that never send it.
_NO_SOURCE = ("/zstd", "har/debug_image")
_NOT_COLOR = ("/compressedDepth", "/zstd", "debug_image")
# Copies of one stream that drivers and image_proc publish side by side, the best first.
_VERSIONS = ("image_raw", "image_color", "image_rect_color", "image", "image_rect", "image_mono")
# Simulators stamp images with the camera's x-forward frame. The optical one is named after it.
_BODY_FRAMES = (
    (re.compile(r"_(rgb|color)_frame$"), r"_\1_optical_frame"),
    (re.compile(r".*/oakd_rgb_camera_frame/rgbd_camera$"), "oakd_rgb_camera_optical_frame"),
)
_ROLES = {
    "other": {"ir", "infra", "infrared", "disparity", "confidence", "thermal"},
    "depth": {"depth", "stereo"},
    "color": {"color", "colour", "rgb", "left", "right"},
}


@dataclass(frozen=True, slots=True)
class Camera:
    """Topic names; `depth_topic` is empty without depth.

    With `depth_optional`, depth is used if it comes, and not missed. `optical_frames` gives the robot's
    optical frame for each frame id of the images that is not one; the key "*" stands for any.
    """

    color_topic: str
    depth_topic: str = ""
    info_topic: str = ""
    depth_optional: bool = field(default=False, compare=False)
    optical_frames: Mapping[str, str] = field(default_factory=dict, compare=False)

    @property
    def rectified(self) -> bool:
        """Tell by image_proc's names whether the lens's distortion is already taken out of the images."""
        return "rect" in _base(self.color_topic).rpartition("/")[2].split("_")

    def optical_frame(self, frame_id: str) -> str:
        """Return the frame with z forward and y down (REP 103) for images that are stamped `frame_id`."""
        if named := self.optical_frames.get("*") or self.optical_frames.get(frame_id):
            return named
        for body_frame, optical_frame in _BODY_FRAMES:
            frame_id = body_frame.sub(optical_frame, frame_id)
        return frame_id

    @property
    def depth_aligned(self) -> bool | None:
        """What the depth topic's name says. With None, the images' frame ids decide."""
        if _ALIGNED.search(self.depth_topic):
            return True
        return False if _UNALIGNED.search(self.depth_topic) else None


def named_camera(color_topic: str, depth_topic: str = "", **facts: Any) -> Camera:
    """Return these topics with the camera info that image_transport puts beside the image."""
    folder, slash, _ = _base(color_topic).rpartition("/")
    return Camera(color_topic, depth_topic, f"{folder}{slash}camera_info", **facts)


def _base(topic: str) -> str:
    return _TRANSPORT.sub("", topic)


PRESETS = {
    # Only the simulator has this depth.
    "turtlebot4": named_camera("oakd/rgb/preview/image_raw", "oakd/rgb/preview/depth", depth_optional=True),
    "turtlebot4_rgbd": named_camera("oakd/rgb/image_raw", "oakd/stereo/image_raw"),
    # The real camera's driver stamps `camera`, and the robot's description prefixes its namespace.
    "turtlebot3": named_camera(
        "camera/image_raw",
        optical_frames={
            "camera": "{namespace}camera_rgb_optical_frame",
            "camera_link": "camera_rgb_optical_frame",
        },
    ),
    "xtion": named_camera("camera/rgb/image_raw", "camera/depth/image_raw"),
    "realsense": named_camera(
        "camera/camera/color/image_raw", "camera/camera/aligned_depth_to_color/image_raw"
    ),
    "astra": named_camera("camera/color/image_raw", "camera/depth/image_raw"),
}
# What a driver must be told before it publishes a preset's color topic.
DRIVER_SETTINGS = {
    "oakd/rgb/image_raw": "set the OAK-D's rgb.i_publish_topic to true and camera.i_pipeline_type to RGBD",
}


def preset(name: str) -> Camera:
    for known, camera in PRESETS.items():
        if known.replace("_", "") == canonical_name(name).replace("_", ""):
            return camera
    raise HarError(f"unknown camera {name!r}; choose {', '.join(PRESETS)}, or give an image topic")


def is_compressed_topic(topic: str) -> bool:
    return bool(_TRANSPORT.search(topic))


def with_transport(camera: Camera, transport: str) -> Camera:
    """With "compressed", return the topics of image_transport's compressed copies."""
    if transport not in TRANSPORTS:
        raise HarError(f"unknown transport {transport!r}; choose {' or '.join(TRANSPORTS)}")
    if transport == "raw":
        return camera
    depth_topic = camera.depth_topic and f"{_base(camera.depth_topic)}/compressedDepth"
    return replace(camera, color_topic=f"{_base(camera.color_topic)}/compressed", depth_topic=depth_topic)


def color_candidates(topics: Iterable[tuple[str, str]], encodings: Mapping[str, str] = {}) -> list[str]:
    """Return one topic for each color camera. Gray ones count only where `encodings` shows no other."""
    images = [name for name, kind in topics if kind in IMAGE_TYPES and not name.endswith(_NOT_COLOR)]
    usable = [name for name in images if _role(name, encodings.get(name, ""))[0] == "color"]
    colored = [name for name in usable if not encodings.get(name, "").startswith(("mono", "8uc1"))]
    cameras: dict[str, str] = {}
    for name in sorted(colored or usable, key=_preference):
        folder, _, last = _base(name).rpartition("/")
        cameras.setdefault(folder if last in _VERSIONS else _base(name), name)
    return sorted(cameras.values())


def find_camera(
    topics: Iterable[tuple[str, str]],
    image_topic: str = "",
    depth_topic: str = "",
    encodings: Mapping[str, str] = {},
) -> Camera:
    """Return the named or the only color camera among (name, type) pairs, with its depth and camera info.

    A named topic that is there only compressed gives that copy; one that is not there is returned as it is.
    """
    types = dict(topics)
    images = [name for name, kind in types.items() if kind in IMAGE_TYPES and not name.endswith(_NO_SOURCE)]
    if not image_topic:
        candidates = color_candidates(types.items(), encodings)
        if not candidates:
            raise HarError(f"no color camera; the image topics are: {', '.join(sorted(images)) or 'none'}")
        if len(candidates) > 1:
            raise HarError(f"several cameras; choose one as the image topic: {', '.join(candidates)}")
        image_topic = candidates[0]
    if depth_topic:
        depths = [name for name in images if depth_topic in (name, _base(name))]
    else:
        roles = [("depth", place) for place in (_base(image_topic).rpartition("/")[0], _role(image_topic)[1])]
        found = ([name for name in images if _role(name, encodings.get(name, "")) == role] for role in roles)
        depths = next(filter(None, found), [])
    colors = [name for name in images if name in (image_topic, f"{image_topic}/compressed")]
    camera = named_camera(
        min(colors, key=_preference, default=image_topic), min(depths, key=_preference, default=depth_topic)
    )
    sdk_info = camera.info_topic.replace("/image/camera_info", "/info/camera_info")  # librealsense's bags
    return replace(camera, info_topic=sdk_info) if types.get(sdk_info) == CAMERA_INFO else camera


def _preference(topic: str) -> tuple[bool, int, int, str]:
    last = _base(topic).rpartition("/")[2]
    version = _VERSIONS.index(last) if last in _VERSIONS else len(_VERSIONS)
    transport = is_compressed_topic(topic) + topic.endswith("/compressed")
    return not _ALIGNED.search(topic), version, transport, topic


def _role(topic: str, encoding: str = "") -> tuple[str, str]:
    """Return color, depth or other, and the namespace of the device, by the last telling part of the name."""
    parts = _base(topic).split("/")
    role, device = "color", parts[:-1]
    for index, part in enumerate(parts):
        words = set(re.findall("[a-z]+", part.lower()))
        if words & {"camera", "cam"}:
            continue  # A "depth_camera" or a "stereo_cam" is a device, which sends color too.
        if told := next((name for name, telling in _ROLES.items() if words & telling), ""):
            role, device = told, parts[:index]
    is_depth = encoding in DEPTH_ENCODINGS and encoding != "mono16"
    return "depth" if is_depth and role == "color" else role, "/".join(device)
