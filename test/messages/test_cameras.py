import pytest

from har_nodes.errors import HarError
from har_nodes.messages.cameras import (
    COMPRESSED_IMAGE,
    IMAGE,
    PRESETS,
    Camera,
    find_camera,
    is_compressed_topic,
    preset,
    with_transport,
)


def images(names):
    return [(name, COMPRESSED_IMAGE if is_compressed_topic(name) else IMAGE) for name in names.split()]


@pytest.mark.parametrize("camera", PRESETS.values(), ids=PRESETS)
def test_each_preset_is_found_among_its_topics_and_our_own(camera):
    copies = with_transport(camera, "compressed")
    names = f"{copies.color_topic} {copies.depth_topic} har/debug_image"
    assert find_camera(images(f"{names} {camera.color_topic} {camera.depth_topic}")) == camera
    assert find_camera(images(names)) == copies


@pytest.mark.parametrize(
    ("color", "depth", "others", "aligned"),
    [
        ("/image_raw", "", "/image_rect /image_raw/compressedDepth /image_raw/zstd", None),
        ("/c/rgb/image/compressed", "", "/c/rgb/image/compressedDepth", None),
        ("/c/color/image_raw", "/c/depth/image_rect_raw", "/c/infra1/image", False),
        ("/c/rgb/image", "/c/depth_registered/image", "/c/depth/image_raw", True),
        ("/depth_camera/image", "/depth_camera/depth_image", "", None),
        ("/front/color/image_raw", "", "/back/depth/image_raw", None),
        ("/debug_bot/camera/image_raw", "", "/debug_bot/har/debug_image", None),
        ("/oakd/rgb/preview/image_raw", "/oakd/rgb/preview/depth", "", None),
        ("/oak/rgb/preview/image_raw", "/oak/stereo/image_raw", "/oak/stereo/image_raw/compressed", None),
    ],
)
def test_only_color_camera_is_chosen_with_its_own_depth(color, depth, others, aligned):
    topics = images(f"{others} {depth} {color}")
    camera = find_camera(topics)
    assert (camera.color_topic, camera.depth_topic, camera.depth_aligned) == (color, depth, aligned)
    assert find_camera(topics, color.removesuffix("/compressed")) == camera


def test_two_cameras_are_listed_once_each():
    topics = images("/a/image_raw /a/image_raw/compressed /b/image_raw/compressed /b/depth/image_raw")
    with pytest.raises(HarError, match=r"several cameras.*: /a/image_raw, /b/image_raw/compressed$"):
        find_camera(topics)
    assert find_camera(topics, "/b/image_raw") == Camera(
        "/b/image_raw/compressed", "/b/depth/image_raw", "/b/camera_info"
    )


def test_no_color_camera_lists_what_there_is():
    with pytest.raises(HarError, match=r"no color camera.*/c/depth/image_raw"):
        find_camera([*images("/c/depth/image_raw"), ("/scan", "sensor_msgs/msg/LaserScan")])


def test_named_topics_need_no_list():
    assert find_camera([], "eye/image", "eye/range") == Camera("eye/image", "eye/range", "eye/camera_info")


def test_preset_is_named_in_any_spelling_and_a_wrong_name_lists_them():
    assert preset("TurtleBot 4").color_topic == "oakd/rgb/preview/image_raw"
    with pytest.raises(HarError, match="unknown camera 'kinect'; choose turtlebot4, "):
        preset("kinect")
