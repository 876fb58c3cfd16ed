"""ROS parameters, declared and checked from a `Settings` class, where each default stands."""

import difflib
from collections.abc import Collection, Mapping
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import Field
from pydantic.fields import FieldInfo
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node

from har_nodes.errors import HarError
from har_nodes.perception.networks.runtimes import RuntimeSettings
from har_nodes.settings import Settings, validate

SettingsT = TypeVar("SettingsT", bound=Settings)
_RCLPY_PARAMETERS = ("use_sim_time", "start_type_description_service", "qos_overrides.")


class ProcessSettings(Settings):
    enabled: bool = Field(True, description="While false, the nodes take no images and publish NO_INPUT.")
    cpu_budget: float = Field(
        1.0,
        ge=0.02,
        le=64,
        description="Cores that the four nodes may use together; they skip frames to keep to it.",
    )


class CameraSettings(ProcessSettings):
    camera: str = Field("", description="Camera preset. Empty: `image_topic`, or the only color camera.")
    image_topic: str = Field("", description="Color topic, in place of the preset's.")
    depth_topic: str = Field("", description="Depth topic, aligned with the color, in place of the preset's.")
    transport: Literal["raw", "compressed"] = Field(
        "raw", description="`compressed` for Wi-Fi: JPEG images, and no waiting for lost messages."
    )
    counter_camera: str = Field(
        "", description="Preset or color topic of a second camera for the counter. Empty: the main camera."
    )


class WeightsSettings(Settings):
    weights: str = Field(
        "", description="Folder of networks. Empty: HAR_WEIGHTS, or what `har models` stored."
    )


class RecipeFileSettings(Settings):
    recipes: str = Field("", description="Recipe book. Empty: the four bundled recipes.")


READ_ONLY = {
    *(CameraSettings.model_fields.keys() - ProcessSettings.model_fields.keys()),
    *WeightsSettings.model_fields,
    *RuntimeSettings.model_fields,
}


def declare(
    node: Node, kind: type[SettingsT], given: Mapping[str, object], known: Collection[str]
) -> SettingsT:
    """Declare `kind`'s fields on `node` and return their values: `given`, else ROS's, else the defaults.

    `known` names every node's parameters, since one params file serves them all.
    """
    # rclpy has no public way to see an override without declaring it, and a typo must not pass unseen.
    overrides = {name: parameter.value for name, parameter in node._parameter_overrides.items()}
    for name in overrides:
        if name not in known and not name.startswith(_RCLPY_PARAMETERS):
            nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)[0]
            raise HarError(f"there is no parameter {name!r}; the nearest is {nearest!r}")
    values = {name: value for name, value in {**overrides, **given}.items() if name in kind.model_fields}
    settings = validate(kind, values, "wrong parameter")
    for name, field in kind.model_fields.items():
        node.declare_parameter(name, getattr(settings, name), _descriptor(name, field), ignore_override=True)
    return settings


def _descriptor(name: str, field: FieldInfo) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(description=field.description, read_only=name in READ_ONLY)
    if get_origin(field.annotation) is Literal:
        descriptor.additional_constraints = f"One of: {', '.join(get_args(field.annotation))}"
    elif field.annotation is int:
        low, high = limits(field)
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
    elif field.annotation is float:
        low, high = limits(field)
        descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
        descriptor.dynamic_typing = True  # So that 2 is as good as 2.0.
    return descriptor


def limits(field: FieldInfo) -> list[Any]:
    return [next(getattr(rule, end) for rule in field.metadata if hasattr(rule, end)) for end in ("ge", "le")]
