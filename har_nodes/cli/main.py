"""The `har` command. A subcommand's file is imported only when it is called, for a quick start."""

import importlib
import sys
from collections.abc import Sequence

import click

from har_nodes.cli.terminal import escape_output
from har_nodes.cli.threads import use_one_thread
from har_nodes.errors import HarError

COMMANDS = {
    "run": "Run the nodes on a camera.",
    "replay": "Run the same pipeline on a video, a bag or a recording, without ROS.",
    "play": "Publish a video, a bag or a recording on ROS topics.",
    "demo": "Show /activity from the real nodes, with no camera.",
    "teach": "Teach a new activity.",
    "train": "Train a model from labelled folders.",
    "eval": "Score a model, or run a public benchmark.",
    "explain": "Show what a model has learned.",
    "enroll": "Teach the counter an object by its colors.",
    "calibrate": "Map the camera's view to counter millimeters.",
    "models": "Obtain, import and list the networks.",
    "doctor": "Check the install and the camera, and name each fix.",
}
_FRAME_BY_FRAME = ("run", "replay", "play", "demo", "doctor", "enroll")


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _FRAME_BY_FRAME:
            use_one_thread()
        return importlib.import_module(f"har_nodes.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="har_nodes")
def har() -> None:
    """Human activity recognition for ROS 2.

    Example: har replay kitchen.mp4
    """


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command. A user's mistake is one line on stderr and exit status 2."""
    escape_output()
    try:
        sys.exit(har.main(arguments, "har", standalone_mode=False))
    except click.ClickException as error:
        _fail(error.format_message())
    except (HarError, OSError) as error:
        _fail(str(error))
    except (click.Abort, KeyboardInterrupt):
        sys.exit(130)


def _fail(message: str) -> None:
    click.echo(message if message.startswith("Usage:") else f"har: {message}", err=True)
    sys.exit(2)
