"""`har demo`: /activity from the real nodes, with no camera."""

import heapq
import os
import signal
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from har_nodes.cli import options
from har_nodes.errors import HarError

if TYPE_CHECKING:
    from har_nodes.recordings.spans import Span

_BUNDLED_STORY = """\
RECORDED: the person. Skeletons, objects and embeddings, without pixels, that our nodes computed from home
          videos (GMDCSA24, Alam et al., MIT) play into the real fusion node. The bundled models also learned
          from them. The true labels are that data set's own, which leave gaps. Exercising and falling are
          none of the model's activities, so for them the right answer is "unknown".
DRAWN:    the counter. Images of a drawn arm that makes cereal play into the real motion node.
          The milk is not there at first."""


@click.command()
@click.option("--source", help="A video, a bag or a webcam's number, for the networks and all the nodes.")
@click.option("--domain-id", type=click.IntRange(0, 232), help="Default: one of its own, drawn at random.")
@options.weights
@options.model
def command(source: str | None, domain_id: int | None, weights: Path | None, model: Path | None) -> None:
    """Play the bundled recording, or a source, through the real nodes, and print /activity.

    Its ROS traffic stays on this machine, in a domain of its own.

    Example: har demo --source kitchen.mp4
    """
    options.require_ros()
    from har_nodes import storage
    from har_nodes.demo import drawn_counter
    from har_nodes.demo.wiring import enter_private_network
    from har_nodes.recordings.sources import read_source
    from har_nodes.recordings.spans import read_spans

    enter_private_network(domain_id)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the nodes are stopped then, too.
    if source is not None:
        _show(read_source(source), None, {"weights": weights, "model": model}, (), f"Playing {source}.")
        return
    with tempfile.TemporaryDirectory() as home:
        os.environ["HAR_HOME"] = home  # The user's own model, gallery and calibration have no part in this.
        drawn_counter.drawn_gallery().save(gallery := Path(home) / "drawn.npz")
        records = heapq.merge(
            drawn_counter.CEREAL.frames(),
            read_source(storage.BUNDLED / "demo.jsonl.gz"),
            key=lambda record: record.header.stamp_ns,
        )
        truth = read_spans(storage.BUNDLED / "demo_labels.csv")
        _show(records, "motion,fusion", {"gallery": gallery, "model": model}, truth, _BUNDLED_STORY)


def _show(
    records: Iterable[Any],
    nodes: str | None,
    parameters: Mapping[str, Path | None],
    truth: Sequence["Span"],
    story: str,
) -> None:
    from har_nodes.demo.commentary import Commentary
    from har_nodes.demo.wiring import NodesStopped, through_the_nodes
    from har_nodes.fusion.stages import STAGES
    from har_nodes.perception.networks.weights import describe, weights_folder
    from har_nodes.records import Activity, Frame, State
    from har_nodes.ros.player import from_first

    first, records = from_first(records, "the source")
    nodes = nodes or (",".join(STAGES) if isinstance(first, Frame) else "fusion")
    if "skeleton" in nodes:
        describe(weights_folder(parameters["weights"]), "pose")
    click.echo(story)
    click.echo(
        f"Nodes: {nodes}. Below is a subscriber to /activity (ROS_DOMAIN_ID={os.environ['ROS_DOMAIN_ID']}).\n"
    )
    commentary, answers = Commentary(truth), 0
    click.echo(commentary.heading)
    try:
        for record in through_the_nodes(records, type(first), nodes, parameters):
            answers += isinstance(record, Activity) and record.state != State.NO_INPUT
            for line in commentary.update(record):
                click.echo(line)
    except NodesStopped:
        sys.exit(2)
    if not answers:
        raise HarError("nothing came on /activity: `har doctor` may say why")
    click.echo(f"\nDone: {answers} messages on /activity.")
