"""A trace of a whole run as a user starts it, since libraries keep their telemetry quiet under pytest."""

import os
import re
from importlib.util import find_spec

import pytest
from hosts import new_host, require
from ros_harness import HAR, more, until
from sample_photo import street_photo

from har_nodes.records import Activity, Objects, State

QUIETING = ("CI", "PYTEST_", "GITHUB_", "JENKINS_", "TF_BUILD", "YOLO_", "ORT_", "HAR_", "XDG_")
CHANGES = "creat,mkdir,mkdirat,rename,renameat,renameat2,link,linkat,symlink,symlinkat"
CALLS = f"socket,connect,sendto,sendmsg,sendmmsg,open,openat,execve,{CHANGES}".replace(",", ",?")


@pytest.mark.parametrize("runtime", ["onnxruntime", "openvino"])
def test_run_connects_to_nothing_but_dds_and_writes_no_pixels(weights, person_photo, tmp_path, runtime):
    if not find_spec(runtime):
        pytest.skip(f"needs {runtime}")
    require("strace", "true")
    with new_host("alone") as host:
        host.call(traced_run, tmp_path, weights, runtime)


def traced_run(graph, weights, runtime):
    home, trace = graph.folder / "home", graph.folder / "trace"
    home.mkdir()
    unset = [f"--unset={name}" for name in os.environ if name.startswith((*QUIETING, "ROS_LOG_DIR"))]
    heard = {kind: graph.collect(kind) for kind in (Activity, Objects)}
    program = graph.start(
        *("env", *unset, f"HOME={home}", "PYTHONDONTWRITEBYTECODE=1"),
        *("strace", "--follow-forks", "--seccomp-bpf", "-o", trace, "-e", f"trace={CALLS}", "-s", 4),
        *(*HAR, "run", "--camera", "turtlebot3", "--weights", weights),
        *("--ros-args", "-p", f"runtime:={runtime}"),
    )
    graph.camera("camera/image_raw", [street_photo()[::2, ::2]])
    until(lambda: heard[Objects] and heard[Activity][-1].state >= State.UNKNOWN)
    more(heard[Activity], 10)
    assert program.interrupt() == 0
    calls = trace.read_text()

    sent = re.findall(r" send(?:to|msg|mmsg)\(.*AF_INET.*", calls)
    assert sent
    assert all('"RTPS"' in packet for packet in sent)
    # ROS's tracing and the C library each look for a local daemon, through a Unix socket.
    connections = re.findall(r"socket\(AF_INET6?, SOCK_STREAM.*|connect\(.*AF_INET.*", calls)
    assert not connections, connections

    written = re.findall(r'open(?:at)?\(.*?"(.*?)", O_(?:WRONLY|RDWR)', calls)
    written += re.findall(rf' (?:{CHANGES.replace(",", "|")})\(.*?"(.*?)"', calls)
    logs = home / ".ros" / "log"
    allowed = ("/dev/shm/", "/dev/null", str(logs))  # Shared memory is DDS's own transport.
    assert written
    others = [path for path in written if not path.startswith(allowed) and not logs.is_relative_to(path)]
    assert not others, others
    assert all(line.startswith("[") for log in logs.iterdir() for line in log.read_text().splitlines())
