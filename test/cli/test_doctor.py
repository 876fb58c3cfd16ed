import time

import numpy as np
import pytest

from har_nodes.doctor.capacity import capacity
from har_nodes.records import Header

GRAY = np.full((48, 64, 3), 90, np.uint8)


def findings(result):
    """Return the last verdict and text for each subject."""
    return {line[6:18].strip(): (line[:5].strip(), line[19:]) for line in result.stdout.splitlines()}


def test_working_set_up_passes(har, graph, weights):
    graph.camera("/robot/oakd/rgb/preview/image_raw", [GRAY], reliable=False)
    result = har(
        "doctor", "--camera", "turtlebot4", "--namespace", "robot", "--weights", weights, "--seconds", 2
    )
    found = findings(result)
    assert result.returncode == 0
    assert found["camera"] == ("ok", "/robot/oakd/rgb/preview/image_raw")
    assert found["QoS"][1].startswith("best effort")
    assert found["encoding"] == ("ok", "decodes, 64x48")
    assert {found[subject][0] for subject in ("install", "weights", "model", "discovery", "clocks")} == {"ok"}
    assert "cores at full rate" in found["CPU"][1]
    assert (found["picture"][0], found["encoder"][0]) == ("warn", "warn")
    assert "har enroll" in found["recipes"][1]


def test_each_failure_comes_with_its_fix(har, graph, tmp_path):
    (tmp_path / "model.npz").write_text("broken")
    graph.camera("front/image_raw", [GRAY])
    result = har("doctor", "--camera", "xtion", "--model", tmp_path / "model.npz", "--seconds", 2)
    found = findings(result)
    assert result.returncode == 1
    for subject, fix in {
        "weights": "har models download",
        "model": "har train",
        "camera": "/front/image_raw",
    }.items():
        assert found[subject][0] == "FAIL"
        assert fix in found[subject][1]


def test_late_stamps_and_unaligned_depth_are_warnings(har, graph):
    from ros_harness import Image, image_message

    def late_ns():
        return time.time_ns() - 3 * 10**9

    depth = graph.publisher(Image, "camera/depth/image_raw")
    depth_mm = np.full((48, 64), 900, np.uint16)
    graph.in_background(
        lambda: depth.publish(
            image_message(graph.builder.header(Header(late_ns(), "depth")), depth_mm, "16UC1")
        ),
        0.05,
    )
    graph.camera("camera/color/image_raw", [GRAY], rate_hz=20, stamp_ns=late_ns)
    found = findings(har("doctor", "--camera", "astra", "--seconds", 2))
    assert (found["depth"][0], found["clocks"][0]) == ("warn", "warn")
    assert "not aligned" in found["depth"][1]
    assert "images 3." in found["clocks"][1]


def test_encoding_that_cannot_be_read_is_named(har, graph):
    from ros_harness import Image, image_message

    camera = graph.publisher(Image, "camera/image_raw")
    graph.in_background(
        lambda: camera.publish(image_message(graph.builder.header(Header(1)), GRAY, "64FC4")), 0.1
    )
    found = findings(har("doctor", "--camera", "turtlebot3", "--seconds", 2))
    assert found["encoding"][0] == "FAIL"
    assert "64FC4" in found["encoding"][1]


@pytest.mark.parametrize(
    ("costs_s", "cpu_budget", "verdict", "words"),
    [
        ((0.01, 0.012, 0.06), 1, "ok", "which cpu_budget 1 allows"),
        ((0.03, 0.04, 0.2), 0.5, "ok", "a look every 1.0 s"),
        (
            (0.2, 0.25, 1.2),
            1,
            "warn",
            "a look every 3.0 s. Short activities will be missed. Raise cpu_budget to 1.5",
        ),
        ((0.3, 0.4, 2.5), 4, "warn", "Move the encoder to a laptop"),
        ((0.5, 0.6, 0.0), 1, "warn", "Quick movements will be missed"),
    ],
    ids=["laptop", "small budget", "Raspberry Pi", "one look is too slow", "no encoder"],
)
def test_doctor_says_what_the_computer_will_manage(costs_s, cpu_budget, verdict, words):
    finding = capacity(*costs_s, cpu_budget)
    assert finding.verdict.value == verdict
    assert words in finding.text
