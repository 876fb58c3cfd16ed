"""A user's labelled data: a subfolder for each label, and long recordings beside a CSV of spans."""

import math
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

from tqdm import tqdm

from har_nodes.errors import HarError
from har_nodes.names import canonical_name
from har_nodes.recordings.clips import Clip
from har_nodes.recordings.sources import source_kind
from har_nodes.recordings.spans import Span, read_spans
from har_nodes.records import Objects, Skeletons
from har_nodes.training.cache import BadFile, Observer, Seen, blaming_the_file
from har_nodes.training.spool import Spool

_WARM_UP_NS = 20 * 10**9
# Most of an hour at 30 frames a second, or a few hundred MB.
_MOST_KEPT_RECORDS = 100_000
_CLUTTER = ("thumbs.db", "desktop.ini", "__macosx")
_NOTES = (".txt", ".md", ".yaml", ".yml", ".npz", ".html")


@dataclass(frozen=True)
class LabelledFile:
    path: Path
    label: str
    table: Path | None

    def spans(self) -> list[Span]:
        """Return the rows of its CSV, or none if `label` holds for all of it."""
        if not (self.label or self.table):
            fix = f"move it into a label's folder, or list its spans in {self.path.stem}.csv"
            raise BadFile(f"{self.path}: no label; {fix}")
        with blaming_the_file():
            return read_spans(self.table) if self.table else []


def labelled_files(data: Path, label: str = "") -> list[LabelledFile]:
    """Return the files under `data`, labelled by the CSV beside each, else by `label` or their subfolder."""
    paths = list(find_files(data))
    tables = _tables({path.parent for path in paths})
    files = []
    for path in paths:
        stems = (path.name, path.stem, Path(path.stem).stem)
        table = next(filter(None, (tables.get((path.parent, stem.casefold())) for stem in stems)), None)
        files.append(LabelledFile(path, label or _folder_label(path, data), table))
    if paths != [data]:
        for table in sorted(set(tables.values()) - {file.table for file in files}):
            _skip(f"{table}: no recording beside it has this name")
    return files


def read_folders(data: Path, weights: Path | None = None) -> list[Clip]:
    """Return every clip under `data`, which may also be one recording with its CSV."""
    return read_files(labelled_files(data), weights, str(data))


def read_files(files: Sequence[LabelledFile], weights: Path | None, name: str) -> list[Clip]:
    return list(FileClips(files, weights, name, most_kept=math.inf))


class FileClips:
    """The files' clips, for several passes: `most_kept` records stay in memory, and the rest wait on disk.

    One of several files that cannot be used is named on stderr, and skipped.
    """

    def __init__(
        self,
        files: Sequence[LabelledFile],
        weights: Path | None,
        name: str,
        mirror_photos: bool = False,
        most_kept: float = _MOST_KEPT_RECORDS,
    ) -> None:
        self._files, self._weights, self._name, self._mirror_photos = files, weights, name, mirror_photos
        self._known: dict[LabelledFile, Callable[[], list[Clip]]] = {}
        self._spool, self._records, self._most_kept = Spool(), 0, most_kept

    def __iter__(self) -> Iterator[Clip]:
        with tqdm(
            total=len(self._files), desc="Reading", unit="file", disable=None, leave=False, miniters=0
        ) as bar:
            observer = Observer(self._weights, tick=lambda: bar.update(0))
            for file in self._files:
                yield from self._known[file]() if file in self._known else self._read(file, observer)
                bar.update()
        if not self._records:
            kinds = "videos, bags, recordings or photos"
            raise HarError(f"{self._name} holds no {kinds} that are labelled and readable")

    def _read(self, file: LabelledFile, observer: Observer) -> list[Clip]:
        try:
            clips = _read_file(file, observer)
            if self._mirror_photos and source_kind(file.path) == "photo":
                clips += [replace(clip, observations=observer.mirrored(file.path)) for clip in clips]
        except BadFile as error:
            if len(self._files) == 1:
                raise
            _skip(error)
            clips = []
        self._records += sum(len(clip.observations) for clip in clips)
        self._known[file] = clips.copy if self._records <= self._most_kept else self._spool.put(clips)
        return clips


def find_files(path: Path) -> Iterator[Path]:
    """Yield `path`, or a folder's videos, bags, recordings and photos at any depth."""
    if not path.exists():
        raise HarError(f"{path}: no such file or folder")
    if source_kind(path) or not path.is_dir():
        yield path
        return
    for entry in sorted(path.iterdir()):
        if entry.name.startswith(".") or entry.name.lower() in _CLUTTER:
            continue
        if source_kind(entry):
            yield entry
        elif entry.is_dir():
            if not any(map(entry.samefile, (path, *path.parents))):
                yield from find_files(entry)
        elif entry.suffix.lower() not in (".csv", *_NOTES):
            _skip(f"{entry}: not a video, bag, recording or photo, going by its name")


def _folder_label(path: Path, data: Path) -> str:
    folders = path.relative_to(data).parts[:-1]
    return canonical_name(folders[0]) if folders else ""


def _tables(folders: set[Path]) -> dict[tuple[Path, str], Path]:
    paths = (path for folder in folders for path in folder.iterdir() if path.suffix.lower() == ".csv")
    return {(path.parent, path.stem.casefold()): path for path in paths}


def _skip(problem: object) -> None:
    tqdm.write(f"skipped {problem}", file=sys.stderr)


def _read_file(file: LabelledFile, observer: Observer) -> list[Clip]:
    path, spans = file.path, file.spans()
    seen = observer.observe(path)
    if not any(isinstance(record, Skeletons) for record in seen):
        raise BadFile(f"{path}: holds neither images nor /har/skeletons")
    if not spans:
        return [Clip(str(path), file.label, seen)]

    # Objects may be stamped a little before the skeletons that they follow.
    stamps_ns = list(accumulate((record.header.stamp_ns for record in seen), max))
    clips = []
    for span in spans:
        start_ns, end_ns = (stamps_ns[0] + round(time_s * 1e9) for time_s in (span.start_s, span.end_s))
        source = f"{path} {span.start_s:g}-{span.end_s:g} s"
        if start_ns > stamps_ns[-1]:
            _skip(f"{source}: the recording ends at {(stamps_ns[-1] - stamps_ns[0]) / 1e9:.1f} s")
        else:
            window = slice(bisect_left(stamps_ns, start_ns - _WARM_UP_NS), bisect_right(stamps_ns, end_ns))
            clips.append(Clip(source, span.label, _with_objects(seen, window), "", start_ns, end_ns - 1))
    return clips


def _with_objects(seen: list[Seen], window: slice) -> list[Seen]:
    """Return the window, after the objects that still stand at its start."""
    earlier = (seen[index] for index in range(window.start - 1, -1, -1))
    objects = next((record for record in earlier if isinstance(record, Objects)), None)
    return [objects, *seen[window]] if objects else seen[window]
