"""Human activity recognition for ROS 2: who is doing what, and why."""

from pkgutil import extend_path

# colcon generates har_nodes.msg and har_nodes.srv in its install folder, apart from these sources.
__path__ = extend_path(__path__, __name__)
