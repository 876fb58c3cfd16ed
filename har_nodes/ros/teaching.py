"""The fusion node's services `har/teach` and `har/describe`. The node keeps answering while they work."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from har_nodes.classifier.model import Model
from har_nodes.errors import HarError
from har_nodes.ros.topics import find_class
from har_nodes.teaching.lessons import checked_descriptions, checked_label
from har_nodes.teaching.recorder import MAX_COUNTDOWN_S, Recorder
from har_nodes.teaching.worker import in_a_process

TEACH_SERVICE, DESCRIBE_SERVICE = "har/teach", "har/describe"
_POLL_S = 0.25
_Answer = Callable[[Any, Any], None]


class Teaching:
    """Feed it every observation. It writes `model_path` (None: the default), which the node then reloads."""

    def __init__(self, node: Node, model_path: Path | None, weights: Path | None) -> None:
        self.model_path = model_path
        self._node, self._weights = node, weights
        self._busy = False
        self._arrivals: queue.SimpleQueue[object] | None = None
        self._wake = node.create_guard_condition(lambda: None)
        self._offer(TEACH_SERVICE, "har_nodes/srv/Teach", self._teach)
        self._offer(DESCRIBE_SERVICE, "har_nodes/srv/Describe", self._describe)

    def update(self, observation: object) -> None:
        if arrivals := self._arrivals:
            arrivals.put(observation)

    def _offer(self, name: str, kind: str, answer: _Answer) -> None:
        async def serve(request: Any, response: Any) -> Any:
            if self._busy:
                response.message = "another lesson is under way: try again when it has ended"
                return response
            self._busy, finished = True, Future(executor=self._node.executor)
            threading.Thread(
                target=self._work, args=(answer, request, response, finished), daemon=True
            ).start()
            await finished
            self._busy = False
            return response

        self._node.create_service(find_class(kind), name, serve, callback_group=ReentrantCallbackGroup())

    def _work(self, answer: _Answer, request: Any, response: Any, finished: Future) -> None:
        try:
            answer(request, response)
            response.success = True
        except (HarError, OSError) as error:
            response.message = str(error)
        finally:
            with suppress(HarError):
                response.labels = list(Model.load(self.model_path).labels)
            finished.set_result(None)
            if self._node.context.ok():
                self._wake.trigger()

    def _describe(self, request: Any, response: Any) -> None:
        label, descriptions = checked_label(request.label), checked_descriptions(request.descriptions)
        if not descriptions:
            raise HarError('give at least one description, such as "watering a plant"')
        self._ask(response, "teach", label, [], request.from_none, descriptions)

    def _teach(self, request: Any, response: Any) -> None:
        if request.action == request.TEACH:
            label = checked_label(request.label)
            self._ask(response, "teach", label, [self._record(label, request, response)], request.from_none)
        elif request.action == request.FORGET:
            self._ask(response, "forget", request.label)
        elif request.action == request.UNDO:
            self._ask(response, "undo")
        elif request.action == request.LIST:
            self._ask(response, "listing")
        else:
            raise HarError(f"action {request.action} is none of TEACH, FORGET, UNDO and LIST")

    def _record(self, label: str, request: Any, response: Any) -> list[Any]:
        recorder = Recorder(request.duration_s)
        if not 0 <= request.countdown_s <= MAX_COUNTDOWN_S:
            raise HarError(f"countdown_s is 0 to {MAX_COUNTDOWN_S:g}, not {request.countdown_s:g}")
        time.sleep(request.countdown_s)
        self._node.get_logger().info(f"Recording {label} for {request.duration_s:g} s")
        self._arrivals = queue.SimpleQueue()
        try:
            return recorder.record(_as_they_come(self._arrivals))
        finally:
            self._arrivals = None
            response.person_share = recorder.tally.person_share
            response.objects = list(recorder.tally.object_shares)

    def _ask(self, response: Any, method: str, *arguments: object) -> None:
        said = in_a_process(self.model_path, self._weights, method, *arguments)
        response.message, response.confused_with = said


def _as_they_come(arrivals: "queue.SimpleQueue[object]") -> Iterator[object]:
    while True:
        try:
            yield arrivals.get(timeout=_POLL_S)
        except queue.Empty:
            yield None
