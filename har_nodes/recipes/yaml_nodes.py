"""YAML as typed by hand: every value is text, every mistake has a line, and sizes are bounded."""

import difflib
import re
from collections.abc import Callable, Collection
from itertools import islice
from pathlib import Path
from typing import TypeVar

import yaml
from yaml.reader import Reader

from har_nodes.errors import HarError
from har_nodes.names import canonical_name

T = TypeVar("T")

MAX_BYTES = 1 << 20
MAX_DEPTH = 8
MAX_ALIASES = 2000
MAX_NAME_LENGTH = 80
MAX_LIST_LENGTH = 50

_COMMA = "[,;，；、､،؛]"
_BULLET = re.compile(r"^\s*(?:[•·・‣◦–—]|[-*+]\s|\d{1,2}[.)]\s)")


class Mistake(Exception):
    def __init__(self, where: yaml.Node | yaml.Event, problem: str) -> None:
        super().__init__(f"line {where.start_mark.line + 1 if where.start_mark else 1}: {problem}")


def read_yaml(path: Path, what: str, read: Callable[[yaml.Node | None], T]) -> T:
    """Return what `read` makes of the file's root node, or raise one line with the place of the mistake."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise HarError(f"{path}: larger than the limit of 1 MiB for a {what}")
        return read(_compose(content))
    except OSError as error:
        raise HarError(f"cannot read the {what} {path}: {error.strerror or error}") from error
    except Mistake as error:
        raise HarError(f"{path}, {error}") from None
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        fix = "look for an unclosed bracket, a tab, a no-break space or a ``` line"
        raise HarError(f"{path}, line {mark.line + 1 if mark else 1}: {error.problem}; {fix}") from None
    except yaml.YAMLError:
        raise HarError(f"{path}: not plain text; save the {what} as UTF-8") from None


def _compose(content: bytes) -> yaml.Node | None:
    """Return the document's nodes. An alias stays one shared node, so nothing is expanded."""
    depth = aliases = 0
    for event in yaml.parse(content, yaml.CBaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > MAX_DEPTH:
            raise Mistake(event, f"nested deeper than the limit of {MAX_DEPTH} levels")
        if aliases > MAX_ALIASES:
            raise Mistake(event, f"more than the limit of {MAX_ALIASES} aliases")
    root = yaml.compose(content, yaml.CBaseLoader)
    _unfold(root, re.split("\r\n|[\r\n\x85\u2028\u2029]", Reader(content).buffer.lstrip("\ufeff")), set())
    return root


def _unfold(node: yaml.Node | None, lines: list[str], done: set[int]) -> None:
    """Give unquoted text its line breaks back: YAML would join two ingredients into one name."""
    if node is None or id(node) in done:
        return
    done.add(id(node))
    if isinstance(node, yaml.SequenceNode | yaml.MappingNode):
        for child in node.value:
            _unfold(child[1] if isinstance(node, yaml.MappingNode) else child, lines, done)
    elif isinstance(node, yaml.ScalarNode) and node.style in ("", ">"):
        start, end = node.start_mark, node.end_mark
        typed = (
            [*lines[start.line : end.line], lines[end.line][: end.column]] if end.line > start.line else []
        )
        if typed:
            typed[0] = "" if node.style else re.sub(r"^[&!]\S*", "", typed[0][start.column :])
            node.value = "\n".join(line.partition(" #")[0] for line in typed)


def text(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise Mistake(node, "expected a single word or value here, not a list or a `key: value` pair")
    if len(node.value) > MAX_NAME_LENGTH * MAX_LIST_LENGTH:
        raise Mistake(node, "this text is too long")
    return node.value.strip()


def is_blank(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and text(node).casefold() in ("", "~", "null", "none")


def name(node: yaml.Node, typed: str) -> str:
    canonical = canonical_name(typed)
    if not 0 < len(canonical) <= MAX_NAME_LENGTH or not canonical.isprintable():
        raise Mistake(node, f"{typed[:30]!r} is not a name of 1 to {MAX_NAME_LENGTH} visible characters")
    return canonical


def names(node: yaml.Node) -> tuple[str, ...]:
    """Read a YAML list, or names with commas, semicolons or line breaks between them."""
    entries = node.value if isinstance(node, yaml.SequenceNode) else [node]
    found: list[str] = []
    for entry in entries:
        if not is_blank(entry):
            if entry is node and re.match(r"-\S", text(entry)):
                raise Mistake(entry, "a list needs a space after each dash")
            parts = [part.strip() for part in re.split(_COMMA, text(entry)) if part.strip()]
            has_commas = len(parts) > 1 or (len(entries) > 1 and getattr(node, "flow_style", False))
            for part in parts:
                lines = [_BULLET.sub("", line) for line in part.split("\n") if line.strip()]
                if has_commas and len(lines) > 1:
                    fix = "end the line with a comma, or write the name on one line"
                    raise Mistake(entry, f"is {' '.join(part.split())[:40]!r} one name or several? {fix}")
                found += (name(entry, line) for line in lines)
        if max(len(entries), len(found)) > MAX_LIST_LENGTH:
            raise Mistake(node, f"more than the limit of {MAX_LIST_LENGTH} names in one list")
    return tuple(dict.fromkeys(found))


def mapping(node: yaml.Node, example: str, keys: Collection[str] | None = None) -> dict[str, yaml.Node]:
    """Read `key: value` pairs under canonical keys, each given once and, if given, one of `keys`."""
    if is_blank(node):
        return {}
    if not isinstance(node, yaml.MappingNode):
        raise Mistake(node, f"expected lines such as `{example}` here")
    values: dict[str, yaml.Node] = {}
    for key_node, value in node.value:
        key = name(key_node, text(key_node))
        if key in values:
            raise Mistake(key_node, f"{key!r} is given twice; merge the two, or rename one")
        if keys is not None and key not in keys:
            nearest = difflib.get_close_matches(key, keys, n=1)
            fix = (
                f"did you mean {nearest[0]!r}?"
                if nearest
                else f"expected one of: {', '.join(islice(keys, MAX_LIST_LENGTH))}"
            )
            raise Mistake(key_node, f"{key!r} does not belong here; {fix}")
        values[key] = value
    return values
