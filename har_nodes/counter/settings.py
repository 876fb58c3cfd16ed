"""What users may set on the motion node."""

from pydantic import Field

from har_nodes.settings import Settings


class CounterSettings(Settings):
    counter_fixed: bool = Field(
        default=False, description="The counter's camera is not on the robot, so odometry is ignored."
    )
    move_tolerance_mm: float = Field(
        default=5.0,
        ge=0,
        le=500,
        description="A shorter step is no MOVE. Needs a calibration, whose error counts if it is larger.",
    )
    carry_s: float = Field(
        default=6.0,
        ge=0,
        le=120,
        description="How long someone in view may carry an object before it counts as removed.",
    )
