"""docs/topics.md against the code."""

import re
from pathlib import Path
from typing import get_args

import pytest
from ros_harness import qos_of

from har_nodes.fusion.stages import STAGES
from har_nodes.messages.layout import message_type
from har_nodes.records import TOPICS
from har_nodes.ros.parameters import READ_ONLY, limits

ROOT = Path(__file__).parents[2]


def rows(heading):
    """Return the cells of each table row under `heading` that begins with a name."""
    section = (ROOT / "docs" / "topics.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return [line[2:-2].split(" | ") for line in section.splitlines() if line.startswith("| `")]


def parameter_rows():
    fields = {name: field for node in STAGES.values() for name, field in node.SETTINGS.model_fields.items()}
    for name, field in fields.items():
        nodes = [key for key, node in STAGES.items() if name in node.SETTINGS.model_fields]
        if field.annotation in (int, float):
            default, allowed = f"{field.default:g}", "{:g} to {:g}".format(*limits(field))
        else:
            default, allowed = str(field.default).lower(), ", ".join(get_args(field.annotation))
        where = "all" if len(nodes) == len(STAGES) else ", ".join(nodes)
        yield [f"`{name}`", where, default, allowed, "no" if name in READ_ONLY else "yes", field.description]


def test_every_parameter_is_listed_with_its_nodes_default_and_range():
    assert sorted(row[:5] for row in rows("Parameters")) == sorted(row[:5] for row in parameter_rows())


@pytest.mark.parametrize("kind", TOPICS)
def test_topic_is_listed_with_its_type_and_depth(kind):
    name = message_type(kind).replace("/msg", "").removeprefix("har_nodes/")
    assert [f"`{TOPICS[kind]}`", f"`{name}`", str(qos_of(kind).depth)] in [row[:3] for row in rows("Topics")]


def test_every_launch_argument_is_listed():
    files = (ROOT / "launch" / "replay.launch.py", ROOT / "har_nodes" / "ros" / "launching.py")
    code = "".join(path.read_text() for path in files)
    listed = {name for row in rows("Launch arguments") for name in re.findall(r"`(\w+)`", row[0])}
    assert listed == set(re.findall(r'^    "(\w+)": [("]', code, re.MULTILINE))
