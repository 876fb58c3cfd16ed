"""Options that mean the same in every command. Left out, each is None: the library knows the default."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)

model = click.option("--model", type=PATH, help="Model file. Default: the taught model, else the starter.")
recipes = click.option("--recipes", type=PATH, help="Recipe book. Default: the four bundled recipes.")
gallery = click.option("--gallery", type=PATH, help="Color gallery. Default: what `har enroll` stored.")
calibration = click.option(
    "--calibration", type=PATH, help="Counter calibration. Default: what `har calibrate` stored."
)
weights = click.option(
    "--weights", type=PATH, help="Folder of networks. Default: HAR_WEIGHTS, else what `har models` stored."
)
