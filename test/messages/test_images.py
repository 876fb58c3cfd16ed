import struct
from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np
import pytest
from bag_writing import compressed_message, image_message
from hypothesis import given
from hypothesis import strategies as st

from har_nodes.errors import HarError
from har_nodes.messages.images import COLOR_ENCODINGS, DEPTH_ENCODINGS, BitDepth, decode_color, decode_depth
from har_nodes.recordings.bag_files import Bag, deserialize
from har_nodes.records import Header

HEADER = Header()
BGR = np.array([200, 120, 40], np.uint8)
Y, U, V = 106, 175, 88  # That color in ITU-R BT.601.
PICTURE = np.tile(BGR, (8, 12, 1))
DEPTH_MM = np.uint16([[0, 500], [1234, 9000]])
DEPTH_M = np.float32([[np.nan, 0.5], [1.234, 9.0]])


def mosaic(pattern):
    return np.tile(BGR[["bgr".index(color) for color in pattern]].reshape(2, 2), (4, 6))


def planes(*chroma):
    return np.vstack([np.full((8, 12), Y), np.tile(chroma, (4, 6))]).astype(np.uint8)


_EIGHT_BITS = {
    "bgr": PICTURE,
    "rgb": PICTURE[..., ::-1],
    "bgra": np.dstack([PICTURE, np.full((8, 12), 9, np.uint8)]),
    "rgba": np.dstack([PICTURE[..., ::-1], np.full((8, 12), 9, np.uint8)]),
    "mono": PICTURE[..., 1],
    **{f"bayer_{pattern}": mosaic(pattern) for pattern in ("rggb", "bggr", "gbrg", "grbg")},
}
ENCODED = {
    **{f"{name}8": pixels for name, pixels in _EIGHT_BITS.items()},
    **{f"{name}16": pixels.astype(np.uint16) * 257 + 50 for name, pixels in _EIGHT_BITS.items()},
    **dict.fromkeys(("yuv422", "uyvy"), np.tile(np.uint8([[U, Y], [V, Y]]), (8, 6, 1))),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), np.tile(np.uint8([[Y, U], [Y, V]]), (8, 6, 1))),
    **{"nv12": planes(U, V), "nv21": planes(V, U)},
    **{"8UC1": _EIGHT_BITS["mono"], "8UC3": PICTURE, "8UC4": _EIGHT_BITS["bgra"]},
}


def distance(image, expected):
    assert image.shape[:2] == expected.shape[:2]
    return np.abs(image.astype(int) - expected.reshape(*image.shape[:2], -1)).max()


def test_every_encoding_has_a_sample():
    assert set(map(str.lower, ENCODED)) == set(COLOR_ENCODINGS)


@pytest.mark.parametrize(("padding", "big_endian"), [(0, False), (0, True), (5, False), (6, True)])
@pytest.mark.parametrize("encoding", ENCODED)
def test_every_encoding_gives_the_same_color(encoding, padding, big_endian):
    image = decode_color(image_message(HEADER, ENCODED[encoding], encoding, padding, big_endian))
    assert image.shape == (8, 12, 3) and image.dtype == np.uint8 and image.flags.c_contiguous
    assert distance(image, PICTURE[..., 1] if encoding.startswith(("mono", "8UC1")) else PICTURE) <= 2


@pytest.fixture
def through_cv_bridge():
    """Return a function that gives an rclpy message of some pixels, and what cv_bridge reads from it."""
    bridge = pytest.importorskip("cv_bridge", reason="needs ROS 2").CvBridge()
    from sensor_msgs.msg import Image

    def both(pixels, encoding, wanted):
        layout = {"height": len(pixels), "width": pixels.shape[1], "step": pixels.strides[0]}
        message = Image(encoding=encoding, data=pixels.tobytes(), **layout)
        return message, bridge.imgmsg_to_cv2(message, wanted)

    return both


# The encodings that every build of cv_bridge converts.
@pytest.mark.parametrize("encoding", [f"{name}8" for name in _EIGHT_BITS if name != "bayer_grbg"])
def test_noise_decodes_as_in_cv_bridge(encoding, through_cv_bridge):
    noise = np.random.default_rng(0).integers(0, 256, ENCODED[encoding].shape, np.uint8)
    message, expected = through_cv_bridge(noise, encoding, "bgr8")
    assert distance(decode_color(message), expected) == 0


def test_depth_decodes_as_in_cv_bridge(through_cv_bridge):
    message, expected_mm = through_cv_bridge(DEPTH_MM, "mono16", "passthrough")
    np.testing.assert_allclose(np.nan_to_num(decode_depth(message)) * 1000, expected_mm, rtol=1e-6)


def test_bgr8_is_not_copied():
    message = image_message(HEADER, PICTURE)
    assert np.shares_memory(decode_color(message), message.data)


def test_nv21_whose_step_counts_both_planes_is_read():
    assert (
        distance(decode_color(replace(image_message(HEADER, ENCODED["nv21"], "nv21"), step=18)), PICTURE) <= 2
    )


@pytest.mark.parametrize(
    ("format", "pixels", "expected"),
    [
        ("jpeg", PICTURE, PICTURE),
        ("rgb8; jpeg compressed bgr8", PICTURE, PICTURE),
        ("bgr8; png compressed rgb8", PICTURE[..., ::-1], PICTURE),
        ("rgb16; png compressed bgr16", ENCODED["bgr16"], PICTURE),
        ("bayer_grbg8; png compressed ", mosaic("grbg"), PICTURE),
        ("bayer_grbg8; png compressed mono8", mosaic("grbg"), mosaic("grbg")),
    ],
)
def test_compressed_color_follows_its_format(format, pixels, expected):
    assert distance(decode_color(compressed_message(HEADER, pixels, format)), expected) <= 2


def inverse_depth():
    a, b = 100 * 101, 1 - 100 * 101 / 10  # image_transport's defaults.
    stored = np.nan_to_num(a / DEPTH_M + b).astype(np.uint16)
    return compressed_message(HEADER, stored, "32FC1; compressedDepth png", struct.pack("<iff", 0, a, b))


@pytest.mark.parametrize(
    "message",
    [
        image_message(HEADER, DEPTH_MM, "16UC1"),
        image_message(HEADER, DEPTH_MM, "mono16", padding=3, big_endian=True),
        image_message(HEADER, DEPTH_M, "32FC1", padding=4, big_endian=True),
        *(image_message(HEADER, np.nan_to_num(DEPTH_M, nan=hole), "32FC1") for hole in (0, np.inf, -np.inf)),
        compressed_message(HEADER, DEPTH_MM, "16UC1; png compressed "),
        compressed_message(HEADER, DEPTH_MM, "16UC1; compressedDepth", bytes(12)),
        inverse_depth(),
    ],
)
def test_every_form_of_depth_gives_meters_and_nan(message):
    depth_m = decode_depth(message)
    assert depth_m.dtype == np.float32
    np.testing.assert_allclose(depth_m, DEPTH_M, rtol=1e-3)


RAW, JPEG, PNG = (
    image_message(HEADER, PICTURE),
    *(compressed_message(HEADER, PICTURE, f) for f in ("jpeg", "png")),
)


@pytest.mark.parametrize(
    ("decode", "message", "cause"),
    [
        (decode_color, replace(RAW, encoding="nv24"), "'nv24'"),
        (decode_color, replace(RAW, encoding="16UC1"), "'16UC1' as color"),
        (decode_color, replace(RAW, data=RAW.data[:-1]), "truncated"),
        (decode_color, replace(RAW, step=12), "step 12"),
        (decode_color, replace(RAW, width=0), "0x8 is outside the limits"),
        (decode_color, replace(RAW, width=8000, height=8000), "8000x8000 is outside the limits"),
        (decode_color, replace(RAW, encoding="nv21", width=11), "even sides"),
        (decode_color, replace(JPEG, data=JPEG.data[:-9]), "truncated"),
        (decode_color, replace(PNG, data=PNG.data[:-20]), "truncated"),
        (decode_color, replace(JPEG, format="h264", data=RAW.data), "'h264'.* neither JPEG nor PNG"),
        (decode_color, compressed_message(HEADER, np.zeros((1, 9000), np.uint8), "png"), "9000x1 is outside"),
        (
            decode_color,
            compressed_message(HEADER, np.zeros((1, 9000), np.uint8), "jpeg"),
            "9000x1 is outside",
        ),
        (decode_color, inverse_depth(), "is depth, not color"),
        (decode_depth, RAW, "'bgr8' as depth"),
        (decode_depth, replace(JPEG, format="16UC1; jpeg compressed mono8"), "not a 16-bit PNG"),
        (decode_depth, replace(PNG, format="16UC1; compressedDepth rvl"), "RVL"),
    ],
)
def test_anything_else_is_refused_by_name_and_quietly(decode, message, cause, capfd):
    with pytest.raises(HarError, match=cause):
        decode(message)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("encoding", sorted({*COLOR_ENCODINGS, *DEPTH_ENCODINGS})[::2])
@given(sizes=st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(0, 40), st.integers(0, 160)))
def test_any_sizes_give_an_image_of_that_size_or_a_clear_error(encoding, sizes):
    width, height, step, length = sizes
    message = replace(RAW, encoding=encoding, width=width, height=height, step=step, data=RAW.data[:length])
    for decode in (decode_color, decode_depth):
        with suppress(HarError):
            assert decode(message).shape[:2] == (height, width)


@pytest.mark.parametrize("message", [JPEG, PNG, inverse_depth()], ids=["jpeg", "png", "depth"])
@given(place=st.integers(0, 999), value=st.integers(0, 255))
def test_any_damaged_byte_gives_an_image_or_a_clear_error(message, place, value):
    data = message.data.copy()
    data[place % len(data)] = value
    for decode in (decode_color, decode_depth):
        with suppress(HarError):
            assert decode(replace(message, data=data)).size


def test_real_robot_s_compressed_topics_match_its_raw_ones(data):
    messages = {}
    for name in ("raw", "compressed", "compressedDepth"):
        with Bag(data / "ros_bags" / f"{name}.bag") as bag:
            messages |= {message.topic: deserialize(message) for message in bag.messages()}
    for camera in ("hand_color", "frontleft", "hand_mono"):
        raw, compressed = (
            decode_color(messages[f"/spot/camera/{camera}/image{x}"]) for x in ("", "/compressed")
        )
        assert cv2.PSNR(raw, compressed) > 30
    raw = decode_depth(messages["/spot/depth/frontleft/image"])
    assert 0.3 < np.nanmedian(raw) < 3
    for transport in ("compressed", "compressedDepth"):
        np.testing.assert_array_equal(decode_depth(messages[f"/spot/depth/frontleft/image/{transport}"]), raw)


@pytest.mark.parametrize("bits", [10, 12, 14])
@pytest.mark.parametrize("name", ["mono", "bgr", "bayer_rggb"])
def test_16_bits_of_which_the_sensor_fills_fewer_are_as_bright(name, bits):
    pixels = _EIGHT_BITS[name].astype(np.uint16) << bits - 8
    expected = PICTURE[..., 1] if name == "mono" else PICTURE
    assert distance(decode_color(image_message(HEADER, pixels, f"{name}16")), expected) <= 2
    assert (
        distance(decode_color(compressed_message(HEADER, pixels, f"{name}16; png compressed ")), expected)
        <= 2
    )


def test_camera_that_goes_dark_is_not_taken_for_one_with_fewer_bits():
    bit_depth = BitDepth()
    messages = [image_message(HEADER, np.full((2, 2), value, np.uint16), "mono16") for value in (4095, 803)]
    assert [decode_color(message, bit_depth).max() for message in messages] == [255, 50]
