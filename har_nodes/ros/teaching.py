"""The fusion node's `har/teach` service. It records and trains on a thread, so the node keeps answering."""

import threading
import time
from pathlib import Path
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from har_nodes.errors import HarError
from har_nodes.ros.topics import find_class
from har_nodes.teaching.recorder import MAX_COUNTDOWN_S, SILENCE_S, Recorder

SERVICE = "har/teach"
_POLL_S = 0.05


class Teaching:
    """Feed it every observation. It writes `model_path` (None: the default), which the node then reloads."""

    def __init__(self, node: Node, model_path: Path | None) -> None:
        self.model_path = model_path
        self._node = node
        self._busy = False
        self._recorder: Recorder | None = None
        self._wake = node.create_guard_condition(lambda: None)
        kind = find_class("har_nodes/srv/Teach")
        node.create_service(kind, SERVICE, self._serve, callback_group=ReentrantCallbackGroup())

    def update(self, observation: object) -> None:
        if recorder := self._recorder:
            recorder.update(observation)

    async def _serve(self, request: Any, response: Any) -> Any:
        if self._busy:
            response.message = "another lesson is under way: try again when it has ended"
            return response
        self._busy, finished = True, Future(executor=self._node.executor)
        threading.Thread(target=self._work, args=(request, response, finished), daemon=True).start()
        await finished
        self._busy = False
        return response

    def _work(self, request: Any, response: Any, finished: Future) -> None:
        try:
            self._answer(request, response)
            response.success = True
        except (HarError, OSError) as error:
            response.message = str(error)
        finally:
            self._recorder = None
            finished.set_result(None)
            if self._node.context.ok():
                self._wake.trigger()

    def _answer(self, request: Any, response: Any) -> None:
        # A robot that is never taught does not load the solver.
        from har_nodes.teaching.lessons import checked_label
        from har_nodes.teaching.teacher import Teacher

        start_s = time.monotonic() + request.countdown_s
        teacher = Teacher(self.model_path)
        response.labels = list(teacher.labels)
        if request.action == request.TEACH:
            label, recorder = checked_label(request.label), Recorder(request.duration_s)
            if not 0 <= request.countdown_s <= MAX_COUNTDOWN_S:
                raise HarError(f"countdown_s is 0 to {MAX_COUNTDOWN_S:g}, not {request.countdown_s:g}")
            time.sleep(max(start_s - time.monotonic(), 0))
            self._node.get_logger().info(f"Recording {label} for {request.duration_s:g} s")
            self._recorder = recorder
            teacher.prepare()
            _wait_for(recorder)
            self._recorder = None
            response.person_share = recorder.tally.person_share
            response.objects = list(recorder.tally.object_shares)
            report = teacher.teach(label, [recorder.recording()], request.from_none)
            response.message, response.confused_with = report.text(), report.confused_with
        elif request.action == request.FORGET:
            response.message = teacher.forget(request.label)
        elif request.action == request.UNDO:
            response.message = teacher.undo()
        elif request.action == request.LIST:
            response.message = teacher.listing()
        else:
            raise HarError(f"action {request.action} is none of TEACH, FORGET, UNDO and LIST")
        response.labels = list(teacher.labels)


def _wait_for(recorder: Recorder) -> None:
    frames, heard_s = 0, time.monotonic()
    while not recorder.done and time.monotonic() - heard_s < SILENCE_S:
        time.sleep(_POLL_S)
        if recorder.tally.frames > frames:
            frames, heard_s = recorder.tally.frames, time.monotonic()
