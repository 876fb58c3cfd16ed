"""The base of every group of settings, from which the nodes declare their ROS parameters."""

from collections.abc import Mapping
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from har_nodes.errors import HarError

ModelT = TypeVar("ModelT", bound=BaseModel)


class Settings(BaseModel):
    """Flat fields, each with a default, a description and, for numbers, `ge` and `le`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def validate(kind: type[ModelT], values: Mapping[str, object], source: str) -> ModelT:
    """Build `kind` from `values`, or raise one line that names `source` and each wrong field."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors())
        raise HarError(f"{source}: {'; '.join(problems)}") from None
