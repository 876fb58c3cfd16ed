"""Options that mean the same in every command. Left out, each is None: the library knows the default."""

from importlib.util import find_spec
from pathlib import Path

import click

from har_nodes.errors import HarError

PATH = click.Path(path_type=Path)

model = click.option("--model", type=PATH, help="Model file. Default: the taught model, else the starter.")
recipes = click.option("--recipes", type=PATH, help="Recipe book. Default: the four bundled recipes.")
gallery = click.option("--gallery", type=PATH, help="Enrolled objects. Default: what `har enroll` stored.")
calibration = click.option(
    "--calibration", type=PATH, help="Counter calibration. Default: what `har calibrate` stored."
)
weights = click.option(
    "--weights", type=PATH, help="Folder of networks. Default: HAR_WEIGHTS, else what `har models` stored."
)
params_file = click.option(
    "--params-file", "params_files", type=PATH, multiple=True, help="A ROS parameters file of the nodes."
)
parameter = click.option(
    "-p", "--param", "assignments", multiple=True, metavar="NAME:=VALUE", help="A parameter of the nodes."
)


def require_ros() -> None:
    if not find_spec("rclpy"):
        raise HarError("this needs ROS 2: source its setup file, or run `make setup` and `. tools/env.sh`")
