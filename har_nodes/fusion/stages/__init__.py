"""The nodes' work, without ROS. To add a stage, write its class and its record, and list it here."""

from collections.abc import Iterable

from har_nodes.errors import HarError
from har_nodes.fusion.stages.encoder import EncoderStage
from har_nodes.fusion.stages.fusion import FusionStage
from har_nodes.fusion.stages.motion import MotionStage
from har_nodes.fusion.stages.objects import ObjectStage
from har_nodes.fusion.stages.skeleton import SkeletonStage
from har_nodes.fusion.stages.stage import Stage

# A record visits the stages that take it in this order.
STAGES: dict[str, type[Stage]] = {
    "fusion": FusionStage,
    "motion": MotionStage,
    "skeleton": SkeletonStage,
    "object": ObjectStage,
    "encoder": EncoderStage,
}


def stage_names(nodes: object) -> list[str]:
    """Return the stages that `nodes` names, as in "skeleton,fusion" or a list, in the order of `STAGES`."""
    text = " ".join(map(str, nodes)) if isinstance(nodes, Iterable) and not isinstance(nodes, str) else nodes
    names = {name.removesuffix("_node") for name in str(text).lower().replace(",", " ").split()}
    if not names or names - STAGES.keys():
        raise HarError(f"wrong nodes {nodes!r}: choose from {', '.join(sorted(STAGES, reverse=True))}")
    return [name for name in STAGES if name in names]
