"""DDS lists a host's addresses once, at start. This follows late Wi-Fi and a new DHCP lease.

Fast DDS looks again when a participant's QoS is set, which its manual calls "dynamic network interfaces" and
no ROS layer passes on. Publishers and subscriptions keep the addresses that they were made with, so the nodes
are then made anew. Restarting the process would not do: see `Addresses.holding`.
"""

import ctypes
import fcntl
import os
import re
import socket
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rclpy.node import Node

from har_nodes.fusion.health import Health

_MOST_ANNOUNCED = 3  # A participant has room for four locators, and shared memory takes one.
_SIOCGIFFLAGS, _SIOCGIFADDR = 0x8913, 0x8915
_IFF_LOOPBACK, _IFF_RUNNING = 0x8, 0x40
# The linker's names of four methods in eprosima::fastdds::dds.
_FACTORY = "_ZN8eprosima7fastdds3dds24DomainParticipantFactory12get_instanceEv"
_PARTICIPANT = "_ZNK8eprosima7fastdds3dds24DomainParticipantFactory18lookup_participantEj"
_GET_QOS = "_ZNK8eprosima7fastdds3dds17DomainParticipant7get_qosEv"
_SET_QOS = "_ZNK8eprosima7fastdds3dds17DomainParticipant7set_qosERKNS1_20DomainParticipantQosE"


class Addresses:
    """Make it before the process's first node."""

    def __init__(self) -> None:
        self._first = self._now = _running()
        self._announced = set(self._first)
        reach = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE")
        self._local_only = reach in ("LOCALHOST", "OFF") or os.environ.get("ROS_LOCALHOST_ONLY") == "1"

    def changed(self, node: Node, health: Health) -> bool:
        """Tell whether DDS has taken up a new address. One that is only lost may come back."""
        running = self._now if self._local_only else _running()
        new = ", ".join(sorted(running - self._now))
        if new and _rescan(node.context.get_domain_id()):
            self._now = running
            self._announced |= running
            health.tell(f"Connecting again, since this host has a new address: {new}")
            return True
        problem = f"this DDS cannot take up the address {new}, so no host there hears the nodes: restart them"
        health.report("address", new and problem)
        return False

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Replace the nodes within this. The DDS participant ends with the last node, which is best, unless
        every address that this host had is gone. Its other programs, such as the camera's driver, go on
        announcing those, and only a participant that knew them as its own can still reach the programs.
        """
        if self._first and not self._first & self._now and len(self._announced) <= _MOST_ANNOUNCED:
            holder = Node(f"_har_holder_{os.getpid()}", start_parameter_services=False)
            yield
            holder.destroy_node()
        else:
            self._announced = set(self._now)
            yield


def _running() -> set[str]:
    """Return the IPv4 address of each interface that has a link, with its name."""
    found = set()
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        for _, name in socket.if_nameindex():
            request = struct.pack("40s", os.fsencode(name))
            with suppress(OSError):  # It has no address, or has just vanished.
                (flags,) = struct.unpack_from("H", fcntl.ioctl(handle, _SIOCGIFFLAGS, request), 16)
                if flags & (_IFF_LOOPBACK | _IFF_RUNNING) == _IFF_RUNNING:
                    found.add(
                        f"{socket.inet_ntoa(fcntl.ioctl(handle, _SIOCGIFADDR, request)[20:24])} on {name}"
                    )
    return found


def _rescan(domain_id: int) -> bool:
    """Set the QoS of this process's Fast DDS participant to what it is. Return False if there is none."""
    loaded = re.search(r"/.*/libfast(rtps|dds)\.so[.\d]*$", Path("/proc/self/maps").read_text(), re.MULTILINE)
    if not loaded:
        return False
    library = ctypes.CDLL(loaded[0])
    if not all(hasattr(library, name) for name in (_FACTORY, _PARTICIPANT, _GET_QOS, _SET_QOS)):
        return False

    def call(name: str, *arguments: int) -> int:
        method = library[name]
        method.restype = ctypes.c_void_p
        return method(*map(ctypes.c_void_p, arguments))

    if participant := call(_PARTICIPANT, call(_FACTORY), domain_id):
        call(_SET_QOS, participant, call(_GET_QOS, participant))
    return bool(participant)
