import dataclasses
import importlib
import math
from pathlib import Path

import numpy as np
import pytest
from bag_writing import BUILDER, TYPES, odometry_message
from rosbags.typesys import get_types_from_msg
from sample_records import HEADER, RECORDS, plain

from har_nodes import records
from har_nodes.errors import HarError
from har_nodes.messages.convert import MessageBuilder, to_record, to_robot_pose
from har_nodes.messages.layout import Kind, layout
from har_nodes.recordings.bag_files import typestore

MESSAGE_FILES = sorted((Path(__file__).parents[2] / "msg").glob("*.msg"))
each_record = pytest.mark.parametrize("record", RECORDS, ids=lambda record: type(record).__name__)


@pytest.fixture
def ros():
    return pytest.importorskip("har_nodes.msg", reason="needs ROS 2 and the built messages")


@pytest.mark.parametrize("path", MESSAGE_FILES, ids=lambda path: path.stem)
def test_record_has_the_fields_and_constants_of_its_message_file(path):
    name = f"har_nodes/msg/{path.stem}"
    constants, fields = get_types_from_msg(path.read_text(), name)[name]
    assert fields == typestore().fielddefs[name][1]
    enums = [field.detail for field in layout(getattr(records, path.stem)) if field.kind is Kind.CONSTANT]
    assert {name: value for name, _, value in constants} == {c.name: c.value for enum in enums for c in enum}


def test_samples_cover_every_topic():
    assert {type(record) for record in RECORDS} == set(records.TOPICS)


@each_record
def test_record_survives_rosbags(record):
    message = BUILDER.build(record)
    data = typestore().serialize_cdr(message, message.__msgtype__)
    assert plain(to_record(type(record), typestore().deserialize_cdr(data, message.__msgtype__))) == plain(
        record
    )


@each_record
def test_record_survives_rclpy_with_the_field_checks_that_humble_always_makes(record, ros):
    from rclpy.serialization import deserialize_message, serialize_message

    def checking_class(name):
        package, _, short = name.split("/")
        message_class = getattr(importlib.import_module(f"{package}.msg"), short)
        checks = {"check_fields": True} if "_check_fields" in message_class.__slots__ else {}
        return lambda **fields: message_class(**fields, **checks)

    message = MessageBuilder(checking_class).build(record)
    data = serialize_message(message)
    assert plain(to_record(type(record), deserialize_message(data, type(message)))) == plain(record)
    as_in_a_bag = typestore().deserialize_cdr(data, BUILDER.build(record).__msgtype__)
    assert plain(to_record(type(record), as_in_a_bag)) == plain(record)


def test_numpy_scalars_and_float64_arrays_become_what_messages_take():
    activity = records.Activity(HEADER, confidence=np.float32(0.5), person_id=np.int64(3), box_px=np.ones(4))
    message = BUILDER.build(activity)
    assert (type(message.confidence), type(message.person_id), message.box_px.dtype) == (
        float,
        int,
        np.float32,
    )


def test_tracker_that_sets_only_joints_gets_sensible_values(ros):
    skeleton = ros.Skeleton(id=4, joints_px=[10.0, 20.0, 0.0, 0.0, 30.0, 80.0])
    message = ros.Skeletons(joint_names=["head", "neck", "hip"], skeletons=[skeleton])
    (person,) = to_record(records.Skeletons, message).skeletons
    assert (person.confidence, person.joint_confidences.tolist()) == (1, [1, 0, 1])
    assert person.box_px.tolist() == [10, 20, 30, 80]
    assert np.isnan(person.position_m).all() and math.isnan(person.bearing_rad)


def test_someone_whom_the_skeleton_node_holds_arrives_without_confidence():
    sent = records.Skeletons(HEADER, network="pose", skeletons=(records.Skeleton(1, confidence=0.0),))
    (person,) = to_record(records.Skeletons, BUILDER.build(sent)).skeletons
    assert person.confidence == 0


def test_detector_that_sets_only_a_name_is_believed(ros):
    (found,) = to_record(
        records.Objects, ros.Objects(objects=[ros.DetectedObject(name="Cell Phone")])
    ).objects
    assert (found.name, found.probability) == ("cell_phone", 1)
    assert np.isnan(found.position_m).all() and np.isnan(found.box_px).all()


def test_unknown_constant_is_refused_with_its_place():
    message = BUILDER.build(next(one for one in RECORDS if isinstance(one, records.Counter)))
    message.objects[0].action = 9
    with pytest.raises(HarError, match="objects: action: 9 is none of UNDETERMINED"):
        to_record(records.Counter, message)


def test_odometry_gives_pose_and_speeds():
    pose = records.RobotPose(HEADER, 1.0, -2.0, 3.0, 0.3, -0.5)
    message = odometry_message(pose)
    assert dataclasses.astuple(to_robot_pose(message))[1:] == pytest.approx(dataclasses.astuple(pose)[1:])
    message.pose.pose.position = TYPES["geometry_msgs/msg/Point"](math.nan, 0, 0)
    with pytest.raises(HarError, match="NaN"):
        to_robot_pose(message)
