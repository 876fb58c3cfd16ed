"""`har replay`: the pipeline on a file, and the views of what it said."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from har_nodes.cli import options
from har_nodes.cli.outputs import OUTPUT, STANDARD_OUTPUT, check_outputs
from har_nodes.errors import HarError

if TYPE_CHECKING:
    from har_nodes.views.timeline import Timeline

_BAR = "replayed {percentage:3.0f}%|{bar}| {n:.0f} s [{elapsed}<{remaining}]"


@click.command()
@click.argument("source", type=options.PATH)
@click.option("--jsonl", type=OUTPUT, help="Write every message, one a line; - is standard output.")
@click.option("--video", type=OUTPUT, help="Write a video with the overlay: .mp4, .webm, .avi, ...")
@click.option("--report", type=OUTPUT, help="Write one HTML page with timelines and recipe curves.")
@click.option("--episodes", type=OUTPUT, help="Write who did what and when, as CSV.")
@click.option("--expect", type=options.PATH, help="CSV of start, end and label. Exit 1 on a difference.")
@click.option(
    "--tolerance",
    type=click.FloatRange(0, 3600),
    default=1.0,
    show_default=True,
    metavar="SECONDS",
    help="How long the timeline may differ from --expect.",
)
@click.option("--every-frame", is_flag=True, help="Find people and objects in every frame. Slow.")
@click.option("--image-topic", default="", help="The bag's color topic. Default: its only camera.")
@click.option("--depth-topic", default="", help="The bag's depth topic, aligned with the color image.")
@options.model
@options.recipes
@options.weights
@options.gallery
@options.calibration
@options.params_file
@options.parameter
def command(
    source: Path,
    jsonl: Path | None,
    video: Path | None,
    report: Path | None,
    episodes: Path | None,
    expect: Path | None,
    tolerance: float,
    params_files: tuple[Path, ...],
    assignments: tuple[str, ...],
    **pipeline: Any,
) -> None:
    """Run the pipeline on a video, a ROS 1 or 2 bag, or a JSON Lines recording, without ROS.

    The result is the same every time, and ends with a summary of who did what, and when.

    \b
    Examples:
      har replay kitchen.mp4 --video seen.mp4 --report kitchen.html
      har replay breakfast_bag --expect labels.csv --tolerance 2
      har replay kitchen.mp4 --params-file robot.yaml -p min_confidence:=0.7
    """
    from har_nodes.fusion.parameters import Parameters
    from har_nodes.fusion.pipeline import replay
    from har_nodes.recordings.spans import read_spans
    from har_nodes.views import expectations, summary
    from har_nodes.views.timeline import Timeline

    if math.isnan(tolerance):
        raise HarError("--tolerance must be a number of seconds")
    parameters = Parameters.read(params_files, assignments)
    inputs = [
        source,
        expect,
        *params_files,
        *parameters.files(),
        *(value for value in pipeline.values() if isinstance(value, Path)),
    ]
    outputs = {"--jsonl": jsonl, "--video": video, "--report": report, "--episodes": episodes}
    check_outputs(outputs, inputs)
    spans = read_spans(expect, moments=True) if expect else None
    timeline = Timeline(limit=None if report or episodes or expect else summary.MAX_LINES)
    _play(source, replay(source, parameters=parameters, **pipeline), timeline, jsonl, video, report)
    if episodes:
        summary.write_episodes(episodes, timeline)
    lines = [summary.summarize(source.absolute().name, timeline)]
    found = expectations.differences(spans, timeline, tolerance) if spans else []
    if spans:
        verdict = "Differs from" if found else "Agrees with"
        lines += ["", f"{verdict} {expect} (tolerance {tolerance:g} s)", *found]
    click.echo("\n".join(lines), err=jsonl == STANDARD_OUTPUT)
    sys.exit(1 if found else 0)


def _play(
    source: Path,
    records: Iterable[Any],
    timeline: "Timeline",
    jsonl: Path | None,
    video: Path | None,
    report: Path | None,
) -> None:
    """Pass every record to the timeline and to the views that were asked for."""
    from har_nodes.recordings.jsonl import jsonl_writer
    from har_nodes.views.overlay.video import filming
    from har_nodes.views.reports.replay import reporting

    with ExitStack() as stack:
        views: list[Callable[[object, float], None]] = [timeline.update]
        if report:
            views.append(stack.enter_context(reporting(report, source.absolute().name, timeline)))
        if video:
            views.append(stack.enter_context(filming(video)))
        if jsonl:
            write = stack.enter_context(jsonl_writer(jsonl))
            views.append(lambda record, _: write(record))
        for record, time_s in _timed(source, records):
            for view in views:
                view(record, time_s)
        timeline.finish()


def _timed(source: Path, records: Iterable[Any]) -> Iterator[tuple[Any, float]]:
    """Give each record its time in the recording, and show the progress. Ctrl-C is how a webcam ends."""
    from tqdm import tqdm

    from har_nodes.recordings.sources import is_webcam, source_duration_s
    from har_nodes.views.clock import Clock

    clock, total_s = Clock(), source_duration_s(source)
    shape = _BAR if total_s else "replayed {n:.0f} s [{elapsed}]"
    interval_s = 0.2 if sys.stderr.isatty() else 10
    with tqdm(total=total_s, bar_format=shape, delay=1, mininterval=interval_s, leave=False) as bar:
        try:
            for record in records:
                yield record, clock.update(record)
                if (reached_s := min(clock.latest_s, total_s or clock.latest_s)) > bar.n:
                    bar.update(reached_s - bar.n)
        except KeyboardInterrupt:
            if not is_webcam(source):
                raise
