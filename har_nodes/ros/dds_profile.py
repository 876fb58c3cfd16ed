"""A Fast DDS profile under which raw frames arrive whole, for users who have not set up DDS themselves."""

from collections.abc import Mapping
from pathlib import Path

from har_nodes.storage import BUNDLED

BUFFER_BYTES = 4 << 20
_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_PROFILES_IN_WORKING_FOLDER = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
_DEFAULTS = {
    **dict.fromkeys(_PROFILE_VARIABLES, ""),
    "FASTDDS_BUILTIN_TRANSPORTS": "",
    "FASTDDS_ENVIRONMENT_FILE": "",
    "ROS_DISCOVERY_SERVER": "",
    "ROS_STATIC_PEERS": "",
    "ROS_LOCALHOST_ONLY": "0",
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
}


def largest_buffer_bytes() -> int:
    """Return the largest receive buffer that this system grants, or 0 if it does not say."""
    limit = Path("/proc/sys/net/core/rmem_max")
    return int(limit.read_text()) if limit.exists() else 0


def profile_variables(environment: Mapping[str, str], buffer_bytes: int) -> dict[str, str]:
    """Return what to add to `environment`: nothing if the user has settings, or the buffer is too small."""
    untouched = all(environment.get(name, "") in ("", default) for name, default in _DEFAULTS.items())
    has_file = any(Path(name).exists() for name in _PROFILES_IN_WORKING_FOLDER)
    if not untouched or has_file or buffer_bytes < BUFFER_BYTES:
        return {}
    return dict.fromkeys(_PROFILE_VARIABLES, str(BUNDLED / "large_images.xml"))
