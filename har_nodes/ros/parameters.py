"""ROS parameters, declared and checked from a `Settings` class, where each default stands."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node

from har_nodes.fusion.parameters import (
    Block,
    Parameters,
    assignment_block,
    check_blocks,
    node_names,
    read_blocks,
)
from har_nodes.fusion.stages import STAGES
from har_nodes.fusion.stages.stage import CameraSettings, NetworkSettings, ProcessSettings
from har_nodes.settings import Settings

READ_ONLY = {
    *(CameraSettings.model_fields.keys() - ProcessSettings.model_fields.keys()),
    *NetworkSettings.model_fields,
}


def gather(
    nodes: Mapping[str, Node], given: Mapping[str, object], ros_arguments: Sequence[str]
) -> Parameters:
    """Return what ROS gives the stages' nodes, with `given` on top. Refuse what would be ignored."""
    first = next(iter(nodes.values()))
    names = node_names(first.get_namespace())
    names |= {stage: node.get_fully_qualified_name() for stage, node in nodes.items()}
    blocks = list(_blocks(ros_arguments))
    for block in check_blocks(blocks, names.values()):
        first.get_logger().warning(
            f"{block.source}: {block.pattern} is in another namespace, and is not used"
        )
    # rclpy has no public way to see an override without declaring it, and a typo must not pass unseen.
    by_stage = {
        stage: {name: parameter.value for name, parameter in node._parameter_overrides.items()}
        for stage, node in nodes.items()
    }
    # A node in another process cannot pass on what stands in its block by mistake.
    for stage in STAGES.keys() - nodes.keys():
        by_stage[stage] = {
            name: value
            for block in blocks
            if block.reaches(names[stage]) and block.pattern.endswith("_node")
            for name, value in block.values.items()
            if name not in STAGES[stage].SETTINGS.model_fields
        }
    return Parameters(given, by_stage)


def _blocks(ros_arguments: Sequence[str]) -> Iterator[Block]:
    for option, value in pairwise(ros_arguments):
        if option == "--params-file":
            yield from read_blocks(Path(value))
        elif option in ("-p", "--param"):
            yield assignment_block(value)


def declare(node: Node, settings: Settings) -> None:
    for name, field in type(settings).model_fields.items():
        node.declare_parameter(name, getattr(settings, name), _descriptor(name, field), ignore_override=True)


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
