import os
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
import yaml
from bag_writing import image_message, write_bag, write_messages
from hypothesis import given
from hypothesis import strategies as st
from sample_records import OBSERVATIONS, RECORDS, plain

from har_nodes.errors import HarError
from har_nodes.messages.cameras import PRESETS, with_transport
from har_nodes.recordings.sources import read_source, source_duration_s
from har_nodes.records import Frame, Header, Intrinsics, RobotPose

START_NS = 1_700_000_000 * 10**9
FORMATS = {
    "ros1.bag": {},
    "bz2.bag": {"compression": "bz2"},
    "lz4.bag": {"compression": "lz4"},
    "sqlite": {},
    "humble": {"definitions": False},
    "sqlite_by_file": {"compression": "file"},
    "sqlite_by_message": {"compression": "message"},
    "mcap": {"storage": "mcap"},
    "mcap_by_chunk": {"storage": "mcap", "compression": "storage"},
    "mcap_by_file": {"storage": "mcap", "compression": "file"},
}
FRAMES = [
    Frame(
        Header(START_NS + index * 500_000_000, "rgb"),
        np.full((6, 8, 3), 50 * index, np.uint8),
        np.full((3, 4), 0.5 * 2**index, np.float32),
        Intrinsics(5.0, 5.0, 4.0, 3.0),
    )
    for index in range(4)
]


def storage_file(bag):
    return bag if bag.is_file() else next(path for path in bag.iterdir() if path.suffix != ".yaml")


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_frames_with_their_own_depth_and_the_odometry(tmp_path, name):
    pose = RobotPose(Header(5, "odom"), 1.0, 2.0, 0.0, 0.25, 0.5)  # Its clock is decades from the camera's.
    records = [*FRAMES[:2], pose, *FRAMES[2:]]
    bag = write_bag(tmp_path / name, records, namespace="/robot1", **FORMATS[name])
    assert list(map(plain, read_source(bag))) == list(map(plain, records))


@pytest.mark.parametrize("name", ["sqlite", "mcap", "sqlite_by_file"])
def test_any_file_of_a_bag_names_the_bag(tmp_path, name):
    bag = write_bag(
        tmp_path / name, FRAMES, with_transport(PRESETS["realsense"], "compressed"), **FORMATS[name]
    )
    for path in bag.iterdir():
        assert list(map(plain, read_source(path))) == list(map(plain, FRAMES))


@pytest.mark.parametrize("name", ["sqlite", "humble", "mcap"])
def test_our_topics_replay_under_any_namespace_and_come_before_the_camera(tmp_path, name):
    bag = write_bag(tmp_path / name, [FRAMES[0], *RECORDS], namespace="/site/robot", **FORMATS[name])
    assert list(map(plain, read_source(bag))) == list(map(plain, OBSERVATIONS))
    assert list(map(plain, read_source(bag, "site/robot/camera/rgb/image_raw"))) == [plain(FRAMES[0])]


def test_without_skeletons_the_camera_comes_first(tmp_path):
    counter = OBSERVATIONS[2]
    assert list(map(type, read_source(write_bag(tmp_path / "both", [FRAMES[0], counter])))) == [Frame]
    assert list(map(plain, read_source(write_bag(tmp_path / "alone", [counter])))) == [plain(counter)]


@pytest.mark.parametrize(
    ("stamps_s", "expected_s"),
    [([0, 0, 0], [0, 0.25, 0.5]), ([7, 7, 7], [7, 7.25, 7.5]), ([7, 9, 7], [7, 9, 7])],
    ids=["zero", "repeated", "looped"],
)
@pytest.mark.parametrize("record", [FRAMES[0], OBSERVATIONS[0]], ids=["frames", "skeletons"])
def test_stamps_that_say_nothing_follow_the_recording(tmp_path, record, stamps_s, expected_s):
    records = [replace(record, header=Header(stamp_s * 10**9, "rgb")) for stamp_s in stamps_s]
    bag = write_bag(tmp_path / "bag", records, period_s=0.25)
    assert [each.header.stamp_s for each in read_source(bag)] == pytest.approx(expected_s, abs=1e-6)
    assert source_duration_s(bag) == pytest.approx(0.5, abs=1e-6)


@pytest.mark.parametrize("name", FORMATS)
def test_cut_off_bag_is_one_clear_line(tmp_path, name):
    bag = write_bag(tmp_path / name, FRAMES, **FORMATS[name])
    os.truncate(storage_file(bag), storage_file(bag).stat().st_size * 2 // 3)
    with pytest.raises(HarError, match=rf"^\S*{name}: the bag is cut off or damaged .*reindex`$"):
        list(read_source(bag))


def test_bag_of_a_killed_recorder_asks_for_reindexing(tmp_path):
    (write_bag(tmp_path / "bag", FRAMES) / "metadata.yaml").unlink()
    with pytest.raises(HarError, match=r"no metadata\.yaml.*ros2 bag reindex"):
        list(read_source(tmp_path / "bag"))


@pytest.mark.parametrize("name", ["ros1.bag", "mcap"])
def test_any_damaged_byte_gives_frames_or_a_clear_error(tmp_path, name):
    file = storage_file(write_bag(tmp_path / name, FRAMES, **FORMATS[name]))
    whole = file.read_bytes()

    @given(st.integers(0, len(whole) - 1), st.binary(min_size=1, max_size=1))
    def check(place, byte):
        file.write_bytes(whole[:place] + byte + whole[place + 1 :])
        with suppress(HarError):
            assert all(frame.image_bgr.ndim == 3 for frame in read_source(file))

    check()


def test_one_truncated_image_is_skipped_and_an_unknown_encoding_is_refused(tmp_path, caplog):
    good = [image_message(frame.header, frame.image_bgr) for frame in FRAMES]

    def bag(name, messages):
        return write_messages(tmp_path / name, [("/image_raw", at, each) for at, each in enumerate(messages)])

    assert len(list(read_source(bag("torn", [replace(good[0], height=9), *good[1:]])))) == 3
    assert "skipped 1 bad messages, first on /image_raw: truncated image" in caplog.text
    with pytest.raises(HarError, match="/image_raw: cannot read the encoding 'nv24'"):
        list(read_source(bag("strange", [replace(each, encoding="nv24") for each in good])))


def test_depth_that_is_not_aligned_is_left_out_with_the_reason(tmp_path, caplog):
    camera = replace(PRESETS["astra"], depth_topic="camera/depth/image_rect_raw")
    assert [frame.depth_m for frame in read_source(write_bag(tmp_path / "bag", FRAMES, camera))] == [None] * 4
    assert "not aligned" in caplog.text


def test_wrong_topic_lists_the_right_ones(tmp_path):
    with pytest.raises(HarError, match="no images on /eye; it has: /camera/depth/image_raw, /camera/rgb/"):
        list(read_source(write_bag(tmp_path / "bag", FRAMES), "eye"))


@pytest.mark.parametrize(
    ("name", "fx"), [("raw", None), ("compressed", None), ("single_depth_color_640x480", 613)]
)
def test_real_bag_gives_its_color_camera_and_no_unaligned_depth(data, name, fx):
    (frame,) = read_source(data / "ros_bags" / f"{name}.bag")
    assert frame.image_bgr.shape == (480, 640, 3) and np.ptp(frame.image_bgr, axis=2).any()
    assert frame.depth_m is None and (frame.intrinsics and round(frame.intrinsics.fx)) == fx


def test_real_unaligned_depth_is_refused_even_when_named(data):
    bag = data / "ros_bags" / "single_depth_color_640x480.bag"
    (frame,) = read_source(bag, depth_topic="/device_0/sensor_0/Depth_0/image/data")
    assert frame.depth_m is None


def state_a_qos(metadata):
    never = "{sec: 0, nsec: 0}"
    for topic in metadata["topics_with_message_count"]:
        topic["topic_metadata"]["offered_qos_profiles"] = (
            f"[{{history: 1, depth: 5, reliability: 2, durability: 2, deadline: {never}, lifespan: {never}, "
            f"liveliness: 1, liveliness_lease_duration: {never}, avoid_ros_namespace_conventions: false}}]"
        )


@pytest.mark.parametrize("name", ["sqlite", "sqlite_by_message", "mcap", "mcap_by_file"])
@pytest.mark.parametrize(
    "edit",
    [
        state_a_qos,
        lambda metadata: metadata.update(storage_identifier=""),
        lambda metadata: metadata.update(topics_with_message_count=[], message_count=0),
    ],
    ids=["qos", "storage", "topics"],
)
def test_the_files_count_where_the_metadata_says_something_else(tmp_path, name, edit):
    file = write_bag(tmp_path / name, FRAMES, **FORMATS[name]) / "metadata.yaml"
    metadata = yaml.safe_load(file.read_text())
    edit(metadata["rosbag2_bagfile_information"])
    file.write_text(yaml.safe_dump(metadata))
    assert list(map(plain, read_source(file.parent))) == list(map(plain, FRAMES))


@pytest.mark.parametrize("name", [name for name in FORMATS if not name.endswith(".bag")])
def test_lone_file_of_a_bag_is_read_under_any_name(tmp_path, name):
    file = storage_file(write_bag(tmp_path / name, FRAMES, **FORMATS[name]))
    lone = file.rename(tmp_path / f"take #2, 50%25? {file.name}")
    assert list(map(plain, read_source(lone))) == list(map(plain, FRAMES))


def test_bag_split_into_files_is_read_in_order(tmp_path):
    bag, rest = write_bag(tmp_path / "b", FRAMES[:2]), write_bag(tmp_path / "a", FRAMES[2:])
    storage_file(rest).rename(bag / "a.db3")
    metadata = yaml.safe_load((bag / "metadata.yaml").read_text())
    metadata["rosbag2_bagfile_information"]["relative_file_paths"].append("a.db3")
    (bag / "metadata.yaml").write_text(yaml.safe_dump(metadata))
    assert list(map(plain, read_source(bag))) == list(map(plain, FRAMES))
    assert source_duration_s(bag) == pytest.approx(1.5, abs=1e-6)


@pytest.mark.parametrize("name", ["ros1.bag", "sqlite", "mcap"])
def test_bag_without_images_says_what_it_holds(tmp_path, name):
    pose = RobotPose(Header(5, "odom"), 1.0, 2.0, 0.0, 0.25, 0.5)
    with pytest.raises(HarError, match=r"it holds /odom \(Odometry\)$"):
        list(read_source(write_bag(tmp_path / name, [pose], **FORMATS[name])))
    with pytest.raises(HarError, match="it holds no messages"):
        list(read_source(write_bag(tmp_path / f"empty_{name}", [], **FORMATS[name])))
