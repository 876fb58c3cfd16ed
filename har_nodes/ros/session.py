"""Starts and ends ROS for one command."""

import os
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import rclpy
from rclpy.signals import SignalHandlerOptions

from har_nodes.errors import HarError
from har_nodes.ros.dds_profile import largest_buffer_bytes, profile_variables


@contextmanager
def ros_session(ros_arguments: Sequence[str] = ()) -> Iterator[None]:
    """Leaves signals to Python, so that the context is still alive for a last message after Ctrl-C."""
    if rclpy.ok():
        yield
        return
    for option, name in pairwise(ros_arguments):
        if option == "--params-file" and not Path(name).is_file():
            raise HarError(f"{name}: no such parameters file")
    os.environ.update(profile_variables(os.environ, largest_buffer_bytes()))
    try:
        rclpy.init(args=["har", *ros_arguments], signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise HarError(f"ROS cannot start: {' '.join(str(error).split(', at ')[0].split())}") from error
    try:
        yield
    finally:
        rclpy.try_shutdown()


def stop_on_signals() -> threading.Event:
    """Return an event that Ctrl-C or SIGTERM sets. Under launch, Ctrl-C arrives twice."""
    stop = threading.Event()

    def on_signal(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_IGN)
        # Setting it here could deadlock, if the signal came while this thread held the event's lock.
        threading.Thread(target=stop.set).start()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)
    return stop
