"""What a user would otherwise write with Ultralytics.

Runs in the baselines' own environment, as `baseline.py MODE FOLDER file CLIP...` or `... live TOPIC`.
`stock` is detection and pose on every frame, from the .pt files at 640; `tuned` is their OpenVINO export at
320; `words` is stock pose on every frame, and SigLIP 2 through transformers on the person once a second.
"""

import math
import os
import sys
import time
from pathlib import Path

os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_VERBOSE="0", YOLO_CONFIG_DIR=sys.argv[2])
os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_PROGRESS_BARS="1")
sys.modules["openvino_telemetry"] = None  # OpenVINO then falls back on its silent stand-in.

from file_timing import measure_clips
from ultralytics import YOLO

SIGLIP, REVISION = "google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
ACTIVITIES = ("calling", "drinking", "eating", "reading", "cooking", "cleaning", "waving", "doing nothing")
TIMED_S = 2.0  # Of each clip. A peer's cost is the same from one second to the next.


def load_words(folder):
    import torch
    from huggingface_hub import snapshot_download
    from transformers import AutoModel, AutoProcessor

    if not (folder / "siglip2" / "model.safetensors").exists():
        snapshot_download(SIGLIP, revision=REVISION, local_dir=folder / "siglip2")
    model, processor = (kind.from_pretrained(folder / "siglip2") for kind in (AutoModel, AutoProcessor))
    texts = [f"a photo of a person {activity}" for activity in ACTIVITIES]
    with torch.inference_mode():
        tokens = processor(text=texts, padding="max_length", max_length=64, return_tensors="pt")
        words = torch.nn.functional.normalize(model.text_model(**tokens).pooler_output)
    pose, said = YOLO(folder / "yolo11n-pose.pt"), {"second": None, "activity": ""}

    def look(image, stamp_s):
        people = pose.predict(image, device="cpu")[0]
        if not len(people.boxes):
            return None
        if said["second"] != math.floor(stamp_s):
            left, top, right, bottom = people.boxes.xyxy[0].int().tolist()
            pixels = processor(images=image[top:bottom, left:right, ::-1].copy(), return_tensors="pt")
            with torch.inference_mode():
                best = (words @ model.vision_model(**pixels).pooler_output[0]).argmax()
            said.update(second=math.floor(stamp_s), activity=ACTIVITIES[best])
        return people.keypoints.data[0].tolist()

    return look


def load(mode, folder):
    size, networks = 640 if mode == "stock" else 320, []
    for name, task in (("yolo11n-pose", "pose"), ("yolo26n", "detect")):
        exported = folder / f"{name}_openvino_model"
        if mode == "tuned" and not exported.exists():
            YOLO(folder / f"{name}.pt").export(format="openvino", imgsz=size)
        networks.append(YOLO(exported if mode == "tuned" else folder / f"{name}.pt", task=task))

    def look(image, _stamp_s):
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
        look(bridge.imgmsg_to_cv2(message, "bgr8"), time.monotonic())
        answers.publish(message.header)

    node.create_subscription(Image, topic, on_image, 1)
    rclpy.spin(node)


if __name__ == "__main__":
    _, mode, folder, source, *inputs = sys.argv
    look = load_words(Path(folder)) if mode == "words" else load(mode, Path(folder))
    if source == "live":
        serve(look, *inputs)
    else:
        measure_clips(look, inputs, timed_s=TIMED_S)
