"""har teach"""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from har_nodes.cli import options
from har_nodes.errors import HarError
from har_nodes.records import Activity, Objects, Skeletons
from har_nodes.teaching import recorder as limits
from har_nodes.teaching.recorder import Recorder

if TYPE_CHECKING:
    from har_nodes.training.cache import Seen

_SWITCH_PATIENCE_S = 4.0


@click.command()
@click.argument("label", required=False)
@click.argument("more_files", nargs=-1, type=options.PATH, metavar="")
@click.option(
    "--describe",
    "descriptions",
    multiple=True,
    metavar="TEXT",
    help="What the person does, in any language. Repeat it for other ways to say or to do it.",
)
@click.option(
    "--from",
    "files",
    type=options.PATH,
    multiple=True,
    metavar="PATH...",
    help="Videos, bags, recordings, photos or folders of them, in place of the running system.",
)
@click.option("--from-none", is_flag=True, help="Stop reporting the starter's activities. Postures stay.")
@click.option(
    "--seconds",
    type=float,
    help=f"How long to record, {limits.MIN_DURATION_S:g} to {limits.MAX_DURATION_S:g}. "
    f"Default: {limits.DEFAULT_DURATION_S:g}, or not at all with --describe.",
)
@click.option(
    "--countdown",
    type=click.FloatRange(0, limits.MAX_COUNTDOWN_S),
    default=limits.DEFAULT_COUNTDOWN_S,
    show_default=True,
    help="Seconds to get into place.",
)
@click.option("--namespace", default="", help="The running system's namespace.")
@click.option("--list", "listing", is_flag=True, help="List the activities, and where each comes from.")
@click.option("--forget", metavar="LABEL", help="Stop reporting an activity, taught or not.")
@click.option("--undo", is_flag=True, help="Take back the last lesson or --forget.")
@click.option("--retrain", is_flag=True, help="Train again from the kept recordings, as after an upgrade.")
@options.model
@options.weights
def command(
    label: str | None,
    more_files: tuple[Path, ...],
    descriptions: tuple[str, ...],
    files: tuple[Path, ...],
    from_none: bool,
    seconds: float | None,
    countdown: float,
    namespace: str,
    listing: bool,
    forget: str | None,
    undo: bool,
    retrain: bool,
    model: Path | None,
    weights: Path | None,
) -> None:
    """Teach an activity by describing it, by showing it, or both.

    No pixels are kept, and a running fusion node switches by itself. A lesson that would spoil other answers
    is refused. The label `unknown` teaches what is no activity at all.

    \b
    Examples:
      har teach watering_plants --describe "watering a plant"
      har teach stretching
    """
    if [label is not None, listing, forget is not None, undo, retrain].count(True) != 1:
        raise HarError("give one of LABEL, --list, --forget LABEL, --undo and --retrain")
    if label is None and (files or from_none or descriptions):
        raise HarError("--describe, --from and --from-none need a LABEL")
    if more_files and not files:
        start = descriptions[-1] if descriptions else label
        raise HarError(
            "put quotes around a label or a description with spaces, or --from before files: "
            f'"{start} {more_files[0]}"'
        )

    from har_nodes.teaching.lessons import checked_descriptions, checked_label
    from har_nodes.teaching.teacher import Teacher

    teacher = Teacher(model, weights)
    if forget is not None:
        click.echo(teacher.forget(forget))
        return
    if label is None:
        click.echo(teacher.listing() if listing else teacher.undo() if undo else teacher.retrain())
        return
    label, texts = checked_label(label), checked_descriptions(descriptions)

    def teach(recordings: "Sequence[Sequence[Seen]]") -> None:
        click.echo(teacher.teach(label, recordings, from_none, texts).text())

    if files:
        teach(_read(label, [*files, *more_files], weights))
    elif texts and seconds is None:
        teach([])
    else:
        recorder = Recorder(limits.DEFAULT_DURATION_S if seconds is None else seconds)
        options.require_ros()
        teacher.listing()  # A model that cannot be taught is refused before the recording, and not after it.
        with _listening(namespace) as records:
            teach([_record(records, label, recorder, countdown)])
            _await_switch(records, teacher.path)


def _read(label: str, paths: Sequence[Path], weights: Path | None) -> "list[list[Seen]]":
    from har_nodes.training.folders import labelled_files, read_files

    files = [file for path in paths for file in labelled_files(path, label)]
    clips = [clip for clip in read_files(files, weights, str(paths[0])) if clip.label == label]
    if not clips:
        raise HarError(f"the CSV beside {paths[0]} has no span of {label}")
    return [[record for record in clip.observations if clip.covers(record.header.stamp_ns)] for clip in clips]


def _listening(namespace: str) -> "closing[Any]":
    from har_nodes.ros.listen import listen

    records: Any = listen(*limits.RECORDED, Activity, namespace=namespace)
    return closing(records)


def _await_switch(records: Iterator[Any], path: Path) -> None:
    from har_nodes.classifier.model import Model

    labels = Model.load(path).labels
    answers = (record for record in _during(records, _SWITCH_PATIENCE_S) if isinstance(record, Activity))
    if any(answer.labels == labels for answer in answers):
        click.echo("The fusion node reports these activities now.", err=True)
    else:
        click.echo(
            f"No fusion node was seen to switch to {path}, which shows with someone in view. "
            "If it runs on another machine, teach there, or call its har/teach service.",
            err=True,
        )


def _during(records: Iterator[Any], duration_s: float) -> Iterator[Any]:
    end_s = time.monotonic() + duration_s
    while time.monotonic() < end_s:
        yield next(records)


def _count_down(records: Iterator[Any], label: str, countdown_s: float) -> None:
    while countdown_s > 0:
        frames = [record for record in _during(records, min(countdown_s, 1)) if isinstance(record, Skeletons)]
        view = "in view" if any(frame.skeletons for frame in frames) else "nobody in view"
        click.echo(f"Start {label} in {countdown_s:.0f} ... ({view})", err=True)
        countdown_s -= 1


def _record(records: Iterator[Any], label: str, recorder: Recorder, countdown_s: float) -> "list[Seen]":
    from tqdm import tqdm

    if not any(isinstance(record, Skeletons) for record in _during(records, 2 * limits.SILENCE_S)):
        return recorder.record([])
    _count_down(records, label, countdown_s)
    click.echo(
        f"Recording {label} for {recorder.duration_s:g} s. Turn and move a little as you go.", err=True
    )
    layout, seen = "{bar:20} {n:.0f}/{total:.0f} s{postfix}", {Skeletons: "", Objects: "no objects"}
    with tqdm(total=recorder.duration_s, bar_format=layout, disable=None, leave=False, miniters=0) as bar:

        def show(record: object) -> None:
            if isinstance(record, Skeletons):
                seen[Skeletons] = "person seen" if record.skeletons else "NOBODY IN VIEW"
            elif isinstance(record, Objects):
                names = sorted({one.name for one in record.objects} - {"person"})
                seen[Objects] = ", ".join(names) or "no objects"
            bar.set_postfix_str("; ".join(seen.values()), refresh=False)
            bar.update(min(recorder.tally.duration_s, recorder.duration_s) - bar.n)

        recording = recorder.record(records, show)
    click.echo("Done. Learning ...", err=True)
    return recording
