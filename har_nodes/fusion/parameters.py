"""The nodes' parameters, from a ROS parameters file and by name: one meaning, live and offline."""

import difflib
import re
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

from har_nodes.errors import HarError
from har_nodes.fusion.stages import STAGES, stage_names
from har_nodes.fusion.stages.stage import CameraSettings, NetworkSettings
from har_nodes.settings import validate

Values = Mapping[str, Any]
NAMES = {name for stage in STAGES.values() for name in stage.SETTINGS.model_fields}
_RCLPY_PARAMETERS = ("use_sim_time", "start_type_description_service", "qos_overrides")
_PACKAGE_NAMES = ("har", "har_node", "har_nodes")
_FILES = ("model", "recipes", "weights", "gallery", "calibration")
_SIMILAR = 0.8


@dataclass(frozen=True)
class Parameters:
    """`given` holds for every stage, and comes before what `by_stage` gives to one."""

    given: Values = field(default_factory=dict)
    by_stage: Mapping[str, Values] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ChainMap(dict(self.given), *map(dict, self.by_stage.values())):
            known = name in NAMES or (name == "nodes" and name in self.given)
            if not known and not str(name).startswith(_RCLPY_PARAMETERS):
                nearest = difflib.get_close_matches(str(name), NAMES, n=1, cutoff=0)[0]
                raise HarError(f"there is no parameter {name!r}; the nearest is {nearest!r}")

    @classmethod
    def of(cls, values: "Parameters | Values | None") -> "Parameters":
        return values if isinstance(values, Parameters) else cls(values or {})

    @classmethod
    def read(cls, files: Iterable[Path] = (), assignments: Iterable[str] = ()) -> "Parameters":
        """Read `--params-file` and `-p NAME:=VALUE` without ROS, in the one namespace that they name."""
        given = [assignment_block(text) for text in assignments]
        blocks = [block for path in files for block in read_blocks(path)]
        blocks += [block for block in given if block.pattern != "/**"]
        namespaces = {block.namespace for block in blocks if block.is_for_us and "*" not in block.namespace}
        if len(namespaces) > 1:
            named = " and ".join(sorted(name or "/" for name in namespaces))
            raise HarError(f"the parameters are for several robots, in {named}: keep the blocks of one")
        namespace = next(iter(namespaces), "/robot" if any(b.pattern[:3] == "/*/" for b in blocks) else "")
        nodes = node_names(namespace)
        check_blocks(blocks, nodes.values())
        by_stage = {
            stage: _merged(block for block in blocks if block.reaches(node)) for stage, node in nodes.items()
        }
        return cls(_merged(block for block in given if block.pattern == "/**"), by_stage)

    @property
    def nodes(self) -> list[str]:
        return stage_names(self.given.get("nodes", STAGES))

    def files(self) -> list[Path]:
        """Return the files and folders that these name."""
        blocks = (self.given, *self.by_stage.values())
        return [Path(str(values[name])) for values in blocks for name in _FILES if values.get(name)]

    def overridden(self, values: Values) -> "Parameters":
        """Return these with `values` on top, apart from those that are None."""
        return replace(self, given={**self.given, **{k: v for k, v in values.items() if v is not None}})

    def settings(self, stage: str) -> CameraSettings:
        """What one stage is given holds for the others too, but each may run its own networks its own way."""
        values: dict[str, Any] = {}
        for name in STAGES[stage].SETTINGS.model_fields:
            setters = [other for other in STAGES if name in self.by_stage.get(other, ())]
            owners = [other for other in setters if name in STAGES[other].SETTINGS.model_fields]
            if name in NetworkSettings.model_fields:
                setters = [stage] if stage in setters else [one for one in setters if one not in owners]
            elif owners:
                setters = owners
            if name in self.given or setters:
                value = self.given[name] if name in self.given else self.by_stage[setters[0]][name]
                values[name] = str(value) if isinstance(value, Path) else value
        return validate(STAGES[stage].SETTINGS, values, "wrong parameter")


@dataclass(frozen=True)
class Block:
    """The values for the nodes whose full names match `pattern`, in which * is one name and ** any number."""

    source: str
    pattern: str
    values: Values

    @property
    def namespace(self) -> str:
        return self.pattern.rpartition("/")[0]

    @property
    def is_for_us(self) -> bool:
        name, ours = self.pattern.rpartition("/")[2].lower(), [f"{stage}_node" for stage in STAGES]
        if name in (*ours, *_PACKAGE_NAMES):
            return True
        similar = name in STAGES or difflib.get_close_matches(name, [*ours, *_PACKAGE_NAMES], 1, _SIMILAR)
        return bool(similar or "*" in name) and not NAMES.isdisjoint(self.values)

    def reaches(self, node: str) -> bool:
        expression = re.escape(self.pattern).replace(r"/\*\*", r"(/\w+)*").replace(r"/\*", r"/\w+")
        return re.fullmatch(expression, node) is not None


def node_names(namespace: str) -> dict[str, str]:
    return {stage: f"{namespace.rstrip('/')}/{stage}_node" for stage in STAGES}


def check_blocks(blocks: Iterable[Block], nodes: Iterable[str]) -> list[Block]:
    """Refuse a block that is meant for us and reaches none of `nodes`. Return those of other robots."""
    nodes, others = list(nodes), []
    namespace = nodes[0].rpartition("/")[0]
    for block in blocks:
        if block.is_for_us and not any(map(block.reaches, nodes)):
            if namespace and block.namespace not in ("", namespace) and "*" not in block.namespace:
                others.append(block)
                continue
            raise HarError(
                f"{block.source}: {block.pattern.lstrip('/')!r} reaches no node, so its parameters would be "
                f"ignored: name it /** for all nodes, or one of {', '.join(nodes)}"
            )
    return others


def assignment_block(text: str) -> Block:
    """Read NAME:=VALUE or NODE:NAME:=VALUE."""
    target, separator, value = text.partition(":=")
    if not separator:
        raise HarError(f"-p {text}: write NAME:=VALUE")
    node, _, name = target.strip().rpartition(":")
    parsed = _load(value, f"-p {text}") if value[:1] in ("'", '"', "[") else value
    return Block(f"-p {text}", "/" + (node.lstrip("/") or "**"), {name: parsed})


def read_blocks(path: Path) -> list[Block]:
    try:
        tree = _load(path.expanduser().read_bytes(), str(path))
    except OSError as error:
        raise HarError(f"cannot read the parameters file {path}: {error.strerror}") from None
    return list(_blocks(str(path), "", {} if tree is None else tree))


def _load(text: str | bytes, source: str) -> Any:
    """Every value stays text, for the settings to convert by their own types."""
    try:
        return yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise HarError(f"{source}: not YAML: {' '.join(str(error).split())}") from None


def _blocks(source: str, pattern: str, tree: Any) -> Iterator[Block]:
    if not isinstance(tree, dict) or ("ros__parameters" in tree and not pattern):
        raise HarError(
            f"{source}: {pattern.lstrip('/') or 'the file'} is not under a node's name and ros__parameters; "
            "write, for example, /**: {ros__parameters: {min_confidence: 0.7}}"
        )
    for key, below in tree.items():
        if key != "ros__parameters":
            yield from _blocks(source, f"{pattern}/{key.strip('/')}", below)
        elif isinstance(below, dict):
            yield Block(source, pattern, below)
        elif below:
            raise HarError(f"{source}: ros__parameters of {pattern} must hold lines of NAME: VALUE")


def _merged(blocks: Iterable[Block]) -> dict[str, Any]:
    return {name: value for block in blocks for name, value in block.values.items()}
