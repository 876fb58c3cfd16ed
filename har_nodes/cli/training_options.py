"""The classifier's options, which `har train` and the benchmarks of `har eval` share."""

import click

_LAMBDA = click.FloatRange(0)

features = click.option(
    "--features",
    type=click.Choice(["default", "paper", "paper-probabilities"], case_sensitive=False),
    help="`paper`: joints from the torso, and each object's probability, colors, HOG and distances.",
)
lambda1 = click.option("--lambda1", type=_LAMBDA, help="λ₁ of Eq. (5), on joints. Default: cross-validated.")
lambda2 = click.option("--lambda2", type=_LAMBDA, help="λ₂ of Eq. (5), on objects. Default: cross-validated.")
solver = click.option(
    "--solver",
    type=click.Choice(["admm", "algorithm1"], case_sensitive=False),
    help="`algorithm1` is the paper's own, and slower.",
)
