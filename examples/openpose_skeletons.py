"""Feed /har/skeletons from another tracker: what `openpose --write_json FOLDER` wrote for one person."""

import json
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import rclpy
from har_nodes.msg import Skeleton, Skeletons
from rclpy.signals import SignalHandlerOptions

# OpenPose's BODY_25 order, without the feet. Joints are matched by name, so any order and extras are fine.
SIDES, ARM, LEG = ("right", "left"), ("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle")
JOINTS = ["nose", "neck", *(f"{side}_{part}" for side in SIDES for part in ARM), "hip_center"]
JOINTS += [f"{side}_{part}" for side in SIDES for part in LEG]
JOINTS += [f"{side}_{part}" for part in ("eye", "ear") for side in SIDES]


def to_skeleton(person: dict) -> Skeleton:
    """An id must follow its person from frame to frame. With one person, it is always 1."""
    joints = np.array(person["pose_keypoints_2d"], float).reshape(-1, 3)[: len(JOINTS)]
    pixels, confidences = joints[:, :2].ravel().tolist(), joints[:, 2].tolist()
    return Skeleton(id=1, confidence=1.0, joints_px=pixels, joint_confidences=confidences)


rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
node = rclpy.create_node("openpose_skeletons")
rate_hz = node.declare_parameter("rate_hz", 30.0).value
width, height = node.declare_parameter("image_size", [640, 480]).value
publisher = node.create_publisher(Skeletons, "har/skeletons", 10)
with suppress(KeyboardInterrupt):
    while not publisher.get_subscription_count():
        time.sleep(0.1)
    for path in sorted(Path(sys.argv[1]).glob("*_keypoints.json")):
        message = Skeletons(image_width=width, image_height=height, joint_names=JOINTS)
        message.header.stamp, message.header.frame_id = node.get_clock().now().to_msg(), "camera"
        message.skeletons = [to_skeleton(person) for person in json.loads(path.read_text())["people"][:1]]
        publisher.publish(message)  # Also with nobody in view: that is how NO_PERSON differs from NO_INPUT.
        time.sleep(1 / rate_hz)
