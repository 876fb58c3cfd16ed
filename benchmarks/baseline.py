"""What a user would otherwise write: Ultralytics detection and pose on every frame.

Runs in the baselines' own environment, as `baseline.py stock|tuned FOLDER file CLIP...` or `... live TOPIC`.
`stock` is the .pt files at 640; `tuned` is their OpenVINO export at 320.
"""

import os
import sys
from pathlib import Path

os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_VERBOSE="0", YOLO_CONFIG_DIR=sys.argv[2])
sys.modules["openvino_telemetry"] = None  # OpenVINO then falls back on its silent stand-in.

from file_timing import measure_clips
from ultralytics import YOLO


def load(mode, folder):
    size, networks = 640 if mode == "stock" else 320, []
    for name, task in (("yolo11n-pose", "pose"), ("yolo26n", "detect")):
        exported = folder / f"{name}_openvino_model"
        if mode == "tuned" and not exported.exists():
            YOLO(folder / f"{name}.pt").export(format="openvino", imgsz=size)
        networks.append(YOLO(exported if mode == "tuned" else folder / f"{name}.pt", task=task))

    def look(image, _stamp_s=0.0):
        people, _ = (network.predict(image, imgsz=size, device="cpu")[0] for network in networks)
        return people.keypoints.data[0].tolist() if len(people.boxes) else None

    return look


def serve(look, topic):
    import rclpy
    from cv_bridge import CvBridge
    from sensor_msgs.msg import Image
    from std_msgs.msg import Header

    rclpy.init()
    node, bridge = rclpy.create_node("baseline"), CvBridge()
    answers = node.create_publisher(Header, "answered", 10)

    def on_image(message):
        look(bridge.imgmsg_to_cv2(message, "bgr8"))
        answers.publish(message.header)

    node.create_subscription(Image, topic, on_image, 1)
    rclpy.spin(node)


if __name__ == "__main__":
    _, mode, folder, source, *inputs = sys.argv
    look = load(mode, Path(folder))
    if source == "live":
        serve(look, *inputs)
    else:
        measure_clips(look, inputs)
