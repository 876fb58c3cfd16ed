"""config/params.yaml against the code."""

from pathlib import Path

import pytest
import yaml

from har_nodes.fusion.parameters import Parameters
from har_nodes.fusion.stages import STAGES

SAMPLE = Path(__file__).parents[2] / "config" / "params.yaml"


@pytest.mark.parametrize("stage", STAGES)
def test_sample_reaches_every_node_and_holds_the_defaults(stage):
    parameters = Parameters.read([SAMPLE])
    assert "cpu_budget" in parameters.by_stage[stage]
    assert parameters.settings(stage).model_dump() == STAGES[stage].SETTINGS().model_dump()


def test_sample_writes_each_value_in_its_declared_type():
    fields = {name: field for one in STAGES.values() for name, field in one.SETTINGS.model_fields.items()}
    values = yaml.safe_load(SAMPLE.read_text())["/**"]["ros__parameters"]
    assert {name: type(value) for name, value in values.items()} == {
        name: type(fields[name].default) for name in values
    }
