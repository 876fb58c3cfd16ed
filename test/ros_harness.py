"""Real nodes as processes, and a real rclpy node that talks to them, all in a private ROS domain."""

import array
import contextlib
import itertools
import json
import os
import runpy
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import cv2
import pytest

rclpy = pytest.importorskip("rclpy", reason="needs ROS 2: run `make setup`, then `. tools/env.sh`")
pytest.importorskip("har_nodes.msg", reason="needs the built messages: run `make setup`")

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from har_nodes.demo.wiring import private_network
from har_nodes.messages.convert import MessageBuilder, to_record
from har_nodes.records import TOPICS, Header
from har_nodes.ros.player import image_message
from har_nodes.ros.topics import find_class, message_class, qos_of

PATIENCE_S = 40
HAR = (sys.executable, "-m", "har_nodes")
_domains = itertools.count(os.getpid())


def until(condition, what="", patience_s=PATIENCE_S, period_s=0.02):
    """Wait for `condition()` to be true, and return its value. A look-up that fails counts as false."""
    deadline_s = time.monotonic() + patience_s
    while True:
        with contextlib.suppress(LookupError):
            if value := condition():
                return value
        assert time.monotonic() < deadline_s, f"waited in vain for {what or condition}"
        time.sleep(period_s)


def more(records, count=1):
    """Wait until the list `records` has grown by `count`, and return the new ones."""
    known = len(records)
    until(lambda: len(records) >= known + count, f"{count} more records")
    return records[known:]


def jpeg_message(header, image):
    data = array.array("B", cv2.imencode(".jpg", image)[1].tobytes())
    return CompressedImage(header=header, format="bgr8; jpeg compressed bgr8", data=data)


def _heed_ctrl_c():
    """A shell's background job ignores it, and so would its children."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class Program:
    """A process in a group of its own, with its output in a file."""

    def __init__(self, command, log_path):
        self._log_path = log_path
        with log_path.open("w") as log:
            self.process = subprocess.Popen(
                list(map(str, command)),
                stdout=log,
                stderr=log,
                stdin=subprocess.DEVNULL,
                start_new_session=True,
                preexec_fn=_heed_ctrl_c,
            )

    @property
    def output(self):
        return self._log_path.read_text()

    def says(self, text):
        until(lambda: text in self.output or self.process.poll() is not None, f"{text!r} in {self._log_path}")
        assert text in self.output

    def children(self):
        """Return the /proc folders of the processes that this one has started."""
        listings = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [Path("/proc") / pid for listing in listings for pid in listing.read_text().split()]

    def cpu_s(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def wait(self):
        return self.process.wait(2 * PATIENCE_S)

    def interrupt(self):
        """Ctrl-C, as a terminal sends it. Returns the exit status."""
        os.killpg(self.process.pid, signal.SIGINT)
        return self.wait()

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGINT)
            try:
                self.process.wait(5)
            except subprocess.TimeoutExpired:
                os.killpg(self.process.pid, signal.SIGKILL)


class Graph:
    """Use it through the `graph` fixture. It spins in the background."""

    def __init__(self, folder, monkeypatch, default_discovery=False):
        environment = private_network(20 + next(_domains) % 80)
        if default_discovery:
            del environment["ROS_AUTOMATIC_DISCOVERY_RANGE"]
            environment.pop("ROS_LOCALHOST_ONLY", None)
        for name in os.environ.keys() - environment.keys():
            monkeypatch.delenv(name)
        for name, value in {**environment, "ROS_LOG_DIR": str(folder), "PYTHONUNBUFFERED": "1"}.items():
            monkeypatch.setenv(name, value)
        self.folder, self._programs, self._publishers, self._clients = folder, [], {}, {}
        self._heard = set()
        self._context = rclpy.Context()
        self._context.init([])
        self.node = Node("tester", enable_rosout=False, context=self._context)
        self.builder = MessageBuilder(find_class)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._stop = threading.Event()
        self._threads = []
        self.in_background(lambda: self._executor.spin_once(0.05))

    def in_background(self, step, period_s=0.0):
        """Call `step` again and again. Returns a function that ends that."""
        ended = threading.Event()

        def loop():
            while not self._stop.is_set() and not ended.wait(period_s):
                step()

        def end():
            ended.set()
            thread.join()

        self._threads.append(thread := threading.Thread(target=loop))
        thread.start()
        return end

    def start(self, *command):
        self._programs.append(Program(command, self.folder / f"program_{len(self._programs)}.txt"))
        return self._programs[-1]

    def run_nodes(self, nodes="skeleton,object,encoder,motion,fusion", *ros_arguments, **parameters):
        settings = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
        return self.start(*HAR, "run", "--nodes", nodes, "--ros-args", *ros_arguments, *settings)

    def collect(self, record_type, namespace=""):
        """Return a list that fills with the records on this type's topic."""
        records, qos = [], qos_of(record_type)
        qos.depth = 1000
        self.node.create_subscription(
            message_class(record_type),
            f"{namespace}/{TOPICS[record_type]}",
            lambda message: records.append(to_record(record_type, message)),
            qos,
        )
        return records

    def collect_messages(self, kind, topic):
        messages = []
        self.node.create_subscription(kind, topic, messages.append, 100)
        return messages

    def diagnostics(self, namespace=""):
        """Return a dictionary that keeps each node's latest DiagnosticStatus, by the node's own name."""
        latest = {}

        def note(report):
            latest.update({status.name.rpartition("/")[2]: status for status in report.status})

        self.node.create_subscription(DiagnosticArray, f"{namespace}/diagnostics", note, 10)
        return latest

    def publisher(self, kind, topic, reliable=True, subscribers=0):
        """Return the one publisher of `topic`, once it has this many subscribers."""
        if topic not in self._publishers:
            reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
            qos = QoSProfile(depth=10 if kind is Image else 1000, reliability=reliability)
            self._publishers[topic] = self.node.create_publisher(kind, topic, qos)
        publisher = self._publishers[topic]
        if subscribers and publisher not in self._heard:
            until(lambda: publisher.get_subscription_count() >= subscribers, f"a subscriber to {topic}")
            until(lambda: all("UNKNOWN" not in name for name in self._readers(topic)), "their names")
            for name in self._readers(topic):
                self._shake_hands(name.removesuffix("_camera"))
            self._heard.add(publisher)
        return publisher

    def _readers(self, topic):
        readers = self.node.get_subscriptions_info_by_topic(self.node.resolve_topic_name(topic))
        return [f"{reader.node_namespace.rstrip('/')}/{reader.node_name}" for reader in readers]

    def _shake_hands(self, node_name):
        """Discovery goes in order, so a node that answers a new client knows all that we made before it."""
        if not node_name.endswith("_node"):
            time.sleep(0.3)  # It has no parameter services.
            return
        client = self.node.create_client(GetParameters, f"{node_name}/get_parameters")
        answers = []

        def answered():
            answers.append(client.call_async(GetParameters.Request()))
            return any(answer.done() for answer in answers)

        until(answered, f"{node_name} to answer", period_s=0.05)

    def publish(self, record, namespace=""):
        kind = type(record)
        publisher = self.publisher(message_class(kind), f"{namespace}/{TOPICS[kind]}", subscribers=1)
        publisher.publish(self.builder.build(record))

    def withdraw(self, topic):
        self.node.destroy_publisher(self._publishers.pop(topic))

    def camera(
        self, topic, images, rate_hz=10, reliable=True, stamp_ns=time.time_ns, before=None, frozen=False
    ):
        """Publish `images` round and round, each after a call of `before(header)`.

        Unless the camera is `frozen`, one corner flickers, since a sensor never repeats itself.
        Returns a function that ends that and withdraws the publisher, and the stamps sent.
        """
        kind, build = (
            (CompressedImage, jpeg_message) if topic.endswith("compressed") else (Image, image_message)
        )
        publisher, stamps, endless = self.publisher(kind, topic, reliable), [], itertools.cycle(images)

        def step():
            stamps.append(stamp_ns())
            header = self.builder.header(Header(stamps[-1], "camera"))
            if before:
                before(header)
            image = next(endless).copy()
            if not frozen:
                image[:2, :2] = len(stamps) % 7 * 6
            publisher.publish(build(header, image))

        def end():
            end_steps()
            self.withdraw(topic)

        end_steps = self.in_background(step, 1 / rate_hz)
        return end, stamps

    @contextlib.contextmanager
    def filming(self, *arguments, **options):
        """A `camera` for the length of a block. Yields the stamps sent."""
        end, stamps = self.camera(*arguments, **options)
        try:
            yield stamps
        finally:
            end()

    def set_parameter(self, node_name, name, value):
        request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
        return self.call(SetParameters, f"{node_name}/set_parameters", request).results[0]

    def call(self, kind, service, request):
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, service)
            assert self._clients[service].wait_for_service(PATIENCE_S)
            self._shake_hands(service.replace("har/teach", "fusion_node/").rpartition("/")[0])
        answer = self._clients[service].call_async(request)
        until(answer.done, f"{service} to answer")
        return answer.result()

    def close(self):
        self._stop.set()
        for thread in self._threads:
            thread.join()
        for program in self._programs:
            program.kill()
            print(program.output)
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.try_shutdown()


def main(file, function, folder, arguments):
    """What `hosts.Host.call` runs. Its host is cut off from the network, so default discovery is safe."""
    graph = Graph(Path(folder), pytest.MonkeyPatch(), default_discovery=True)
    with contextlib.closing(graph):
        runpy.run_path(file)[function](graph, *json.loads(arguments))


if __name__ == "__main__":
    main(*sys.argv[1:])
