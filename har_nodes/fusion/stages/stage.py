"""What every stage is, and the settings that several share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, TypeVar

from pydantic import Field

from har_nodes.fusion.health import Health
from har_nodes.perception.networks.runtimes import RuntimeSettings
from har_nodes.records import Header
from har_nodes.settings import Settings

# What each task is sure of, of a `cpu_budget` that is too small for all. The rest goes to the frames.
BUDGET_SHARES = {"encoder": 0.4, "pose": 0.22, "detect": 0.04, "counter": 0.04}


class ProcessSettings(Settings):
    enabled: bool = Field(True, description="While false, the nodes take no images and publish NO_INPUT.")
    cpu_budget: float = Field(
        1.0,
        ge=0.02,
        le=64,
        description="Cores that the nodes may use together; to keep to it, the networks run less often.",
    )


class CameraSettings(ProcessSettings):
    camera: str = Field("", description="Camera preset. Empty: `image_topic`, or the only color camera.")
    image_topic: str = Field("", description="Color topic, in place of the preset's.")
    depth_topic: str = Field("", description="Depth topic, aligned with the color, in place of the preset's.")
    optical_frame: str = Field(
        "", description="Frame id of all positions: the camera's optical frame. Empty: told from the images'."
    )
    rotation_deg: int = Field(
        0,
        ge=0,
        le=270,
        multiple_of=90,
        description="0, 90, 180 or 270: the clockwise turn that makes the main camera's picture upright.",
    )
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


class NetworkSettings(WeightsSettings, RuntimeSettings):
    pass


class RecipeFileSettings(Settings):
    recipes: str = Field("", description="Recipe book. Empty: the four bundled recipes.")


@dataclass(frozen=True)
class Mode:
    """How the stages are run: what is no parameter of the nodes."""

    live: bool = False
    every_frame: bool = False
    photo_looks: int = 0
    """Above 0, each frame is a photo of its own, and the encoder looks at this many people in it."""
    real_camera: Callable[[], bool] = lambda: False
    """Whether the frames come from a sensor, whose noise never lets two be the same."""
    wide_looks: bool = True
    """Whether the encoder also looks at surroundings, which training has no use for."""
    topic_name: Callable[[str], str] = "/{}".format
    affords: Callable[[str, float], bool] = lambda task, used_s: True
    """Whether `cpu_budget` allows a task of BUDGET_SHARES just now, given the CPU time that it has used."""
    can_take_job: Callable[[], bool] = lambda: True
    """A stage gives a `Job` only while this is true, so that none waits and goes stale."""


@dataclass(frozen=True)
class Job:
    """Slow work, which returns records. Live it runs on a thread of its own, and otherwise at once."""

    run: Callable[[], Sequence[Any]]


@dataclass(frozen=True)
class NoInput:
    """Takes the place of a frame that shows nothing, and follows the last frame of a node that stops."""

    header: Header
    lasting: bool = True
    """False while it may be a flicker, or someone who brushes past the lens: people are then remembered."""


@dataclass(frozen=True)
class SkippedFrame:
    """Takes the place of a frame that `cpu_budget` leaves no time to look at."""

    header: Header


@dataclass(frozen=True)
class Photo:
    """Says that the next skeletons are all that there will be of these people."""

    header: Header


SettingsT = TypeVar("SettingsT", bound=CameraSettings)


class Stage(Generic[SettingsT]):
    """Takes records of the types in `TAKES`, and gives those in `GIVES`.

    The router never calls two methods at once. Within one type of record, stamps never go back or jump
    ahead without a call of `reset` in between. Whatever a method raises, apart from HarError, has the
    stage built anew.
    """

    SETTINGS: type[SettingsT]
    TAKES: ClassVar[tuple[type, ...]]
    GIVES: ClassVar[tuple[type, ...]]
    CPU_SHARE: ClassVar[float]
    """Its part of `cpu_budget` when the nodes run apart."""
    URGENT_JOBS: ClassVar[bool] = False
    """Whether its jobs come before other stages'."""

    def __init__(self, settings: SettingsT, health: Health, mode: Mode) -> None:
        self.settings, self.health, self.mode = settings, health, mode
        self.takes = self.TAKES
        self.own_camera = False
        self.start()

    def start(self) -> None:
        """Read the files that the settings name, or raise HarError. Networks wait for their first use."""

    def warm_up(self) -> None:
        """Load the networks now, or raise HarError. Called live, before the first frame."""

    def update(self, record: Any) -> Sequence[Any]:
        """Take one record, and return the records and jobs that it causes."""
        raise NotImplementedError

    def reset(self, kind: type) -> Sequence[Any]:
        """Records of this type start anew: drop their history, and return the records that close it."""
        return ()

    def apply(self, settings: SettingsT) -> None:
        """Get ready for `settings`, which then replace `self.settings`; or raise HarError, unchanged."""

    def wants(self, kind: type) -> bool:
        """Tell whether frames or odometry are worth receiving just now."""
        return kind in self.takes

    def tick(self, now: Header) -> Sequence[Any]:
        """Called live only, a few times a second, with the node's time."""
        return ()

    def finish(self) -> Sequence[Any]:
        """Return the last records, when the input has ended for good."""
        return ()
