"""Writes bags for tests: `write_bag(tmp_path / "bag", frames_or_records)`."""

import math
import sqlite3
from contextlib import closing

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from har_nodes.messages.cameras import PRESETS, is_compressed_topic
from har_nodes.messages.convert import MessageBuilder
from har_nodes.recordings.bag_files import typestore
from har_nodes.records import TOPICS, Frame, RobotPose

TYPES = typestore().types
BUILDER = MessageBuilder(TYPES.__getitem__, numpy_sequences=True)


def image_message(header, pixels, encoding="bgr8", padding=0, big_endian=False):
    rows = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">" if big_endian else "<"))
    rows = np.pad(rows.view(np.uint8).reshape(len(pixels), -1), ((0, 0), (0, padding)), constant_values=201)
    height = len(pixels) * 2 // 3 if encoding in ("nv12", "nv21") else len(pixels)
    return TYPES["sensor_msgs/msg/Image"](
        BUILDER.header(header), height, pixels.shape[1], encoding, big_endian, rows.shape[1], rows.ravel()
    )


def compressed_message(header, pixels, format="bgr8; jpeg compressed bgr8", prefix=b""):
    data = prefix + cv2.imencode(".jpg" if "jp" in format else ".png", pixels)[1].tobytes()
    message_class = TYPES["sensor_msgs/msg/CompressedImage"]
    return message_class(BUILDER.header(header), format, np.frombuffer(data, np.uint8))


def info_message(header, intrinsics, width, height, roi=(0, 0, 0, 0)):
    k = np.array([intrinsics.fx, 0, intrinsics.cx, 0, intrinsics.fy, intrinsics.cy, 0, 0, 1], float)
    p = np.c_[k.reshape(3, 3), np.zeros(3)].ravel()
    calibration = "plumb_bob", np.zeros(5), k, np.eye(3).ravel(), p
    region = TYPES["sensor_msgs/msg/RegionOfInterest"](*roi, False)
    message_class = TYPES["sensor_msgs/msg/CameraInfo"]
    return message_class(BUILDER.header(header), height, width, *calibration, 0, 0, region)


def odometry_message(pose):
    def geometry(name, *values):
        return TYPES[f"geometry_msgs/msg/{name}"](*values)

    turn = geometry("Quaternion", 0, 0, math.sin(pose.yaw_rad / 2), math.cos(pose.yaw_rad / 2))
    place = geometry("Pose", geometry("Point", pose.x_m, pose.y_m, 0), turn)
    speeds = geometry("Vector3", pose.speed_m_s, 0, 0), geometry("Vector3", 0, 0, pose.turn_rad_s)
    return TYPES["nav_msgs/msg/Odometry"](
        BUILDER.header(pose.header),
        "base_link",
        geometry("PoseWithCovariance", place, np.zeros(36)),
        geometry("TwistWithCovariance", geometry("Twist", *speeds), np.zeros(36)),
    )


def messages_of(record, camera):
    """Yield (topic, message). Depth comes after color, as it does from most drivers."""
    if isinstance(record, RobotPose):
        yield "odom", odometry_message(record)
    elif not isinstance(record, Frame):
        yield TOPICS[type(record)], BUILDER.build(record)
    else:
        header, image = record.header, record.image_bgr
        to_message = compressed_message if is_compressed_topic(camera.color_topic) else image_message
        yield camera.color_topic, to_message(header, image)
        if record.intrinsics:
            yield camera.info_topic, info_message(header, record.intrinsics, *image.shape[1::-1])
        if record.depth_m is not None:
            depth_mm = np.rint(np.nan_to_num(record.depth_m) * 1000).astype(np.uint16)
            if is_compressed_topic(camera.depth_topic):
                yield (
                    camera.depth_topic,
                    compressed_message(header, depth_mm, "16UC1; compressedDepth", bytes(12)),
                )
            else:
                yield camera.depth_topic, image_message(header, depth_mm, "16UC1")


def write_bag(path, records, camera=PRESETS["xtion"], namespace="", period_s=None, **options):
    """Write Frames, RobotPoses and records, each at its stamp or one every `period_s`; return `path`."""

    def timed():
        time_ns = 0
        for index, record in enumerate(records):
            due_ns = record.header.stamp_ns if period_s is None else round(index * period_s * 1e9)
            for topic, message in messages_of(record, camera):
                time_ns = max(time_ns + 1, due_ns)
                yield f"{namespace}/{topic.lstrip('/')}", time_ns, message

    return write_messages(path, timed(), **options)


def write_messages(path, messages, storage="sqlite3", compression="", definitions=True):
    """Write (topic, time_ns, message) triples. A path that ends in .bag gives a ROS 1 bag.

    `compression` is bz2 or lz4 for ROS 1, and file, message or (for mcap) storage for rosbag2.
    """
    is_ros1 = path.suffix == ".bag"
    if is_ros1:
        writer, described_by = rosbag1.Writer(path), get_typestore(Stores.ROS1_NOETIC)
        if compression:
            writer.set_compression(writer.CompressionFormat[compression.upper()])
    else:
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage.upper()])
        described_by = typestore()
        if compression:
            writer.set_compression(
                rosbag2.CompressionMode[compression.upper()], rosbag2.CompressionFormat.ZSTD
            )
    connections = {}
    with writer:
        for topic, time_ns, message in messages:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=described_by)
            data = typestore().serialize_cdr(message, kind)
            writer.write(
                connections[topic], time_ns, typestore().cdr_to_ros1(data, kind) if is_ros1 else data
            )
    if not definitions:
        with closing(sqlite3.connect(next(path.glob("*.db3")))) as database:
            database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version = 3;")
    return path
