"""The list of videos, how answers on them are counted, and the starter's fitting."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest

from har_nodes.classifier.features.paper import PaperFeatures
from har_nodes.errors import HarError
from har_nodes.recordings.spans import Span
from har_nodes.records import Activity, Header, State
from har_nodes.research.benchmarks.video import figures, tally
from har_nodes.research.datasets.video_list import ListedVideo, read_video_list
from har_nodes.research.starter.build import Choice, Fitting
from har_nodes.research.starter.rows import ACTIVE_VIDEO, CLASSES, FOLDS, IDLE_VIDEO, PHOTO, LabelledRows

SIP, GLANCE = Span(10, 12.5, "drinking"), Span(0, 2, "using_laptop")


@pytest.mark.parametrize(
    "text",
    [
        "clip,person,activities\na.mp4,A,drinking 10-12.5; ~using_laptop 0-2\n",
        '\ufeffMine\r\nClip;Person;Activities\r\na.mp4;A;"Drinking 10 - 12,5;~Using laptop 0-2;"\r\n;;\r\n',
    ],
)
def test_a_list_is_read_however_it_was_saved(tmp_path, text):
    (tmp_path / "video.csv").write_text(text, "utf-8")
    assert read_video_list(tmp_path) == [ListedVideo(tmp_path / "a.mp4", "A", True, (SIP,), (SIP, GLANCE))]


@pytest.mark.parametrize("cell", ["drinking", "drinking 0-1 eating", "drinking 0-1, eating 2-3"])
def test_a_cell_that_is_no_span_is_refused_by_line(tmp_path, cell):
    (tmp_path / "video.csv").write_text(f"clip,activities\na.mp4,none\nb.mp4,{cell}\n")
    with pytest.raises(HarError, match="line 3"):
        read_video_list(tmp_path)


@pytest.mark.parametrize(
    ("label", "start_s", "end_s", "found", "wrong_s"),
    [
        ("drinking", 11, 12.1, 1, 0),
        ("drinking", 11, 11.5, 0, 0),
        ("drinking", 14.6, 17.6, 0, 2),
        ("using_laptop", 0, 4, 0, 0),
        ("eating", 10, 12, 0, 2),
    ],
)
def test_found_and_wrong_are_counted_by_the_spans(label, start_s, end_s, found, wrong_s):
    said = [
        Activity(Header(tenth * 10**8), State.UNKNOWN, label * (start_s <= tenth / 10 < end_s))
        for tenth in range(200)
    ]
    counted = figures(tally(ListedVideo(Path(), "", True, (SIP,), (SIP, GLANCE)), said))
    assert (counted["found"], counted["time wrong"]) == (found, pytest.approx(wrong_s / 20, abs=0.003))


def test_har_eval_scores_a_list(har, weights, person_photo, tmp_path):
    writer = cv2.VideoWriter(
        str(tmp_path / "a.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 2, person_photo.shape[1::-1]
    )
    for _ in range(4):
        writer.write(person_photo)
    writer.release()
    (tmp_path / "video.csv").write_text("clip,activities\na.avi,cooking 0-2\n")
    result = har(
        "eval", "--benchmark", "video", tmp_path, "--weights", weights, "--json", tmp_path / "out.json"
    )
    assert result.returncode == 0, result.stderr
    row = json.loads((tmp_path / "out.json").read_text())["Video"]["as recorded"]
    assert row == {"found": 0, "of": 1, "time wrong": 0, "of seconds": 2}


def test_the_fitted_confidence_holds_on_new_rows_and_few_are_wrong():
    features, random = (
        PaperFeatures([f"joint{index}" for index in range(6)], False, ()),
        np.random.default_rng(0),
    )
    centers = random.normal(size=(len(CLASSES), features.size)) * 0.6

    def rows(count):
        indices = np.where(
            random.random(count) < 0.5, len(CLASSES) - 1, random.integers(len(CLASSES), size=count)
        )
        x = (centers[indices] + random.normal(size=(count, features.size))).astype(np.float32)
        labels, right = np.array(CLASSES)[indices], np.eye(len(CLASSES), dtype=bool)[indices]
        sources = np.where(np.arange(count) % 2, PHOTO, np.where(right[:, -1], IDLE_VIDEO, ACTIVE_VIDEO))
        return LabelledRows(x, labels, sources, np.arange(count) % FOLDS, np.full(count, 1 / count), right)

    sound, crippled = Choice((1, 1), 0.001, 0.001), Choice((1, 1), 5, 5)
    fitting, new = Fitting(features, rows(4000), [crippled, sound]), rows(4000)
    head = fitting.model().activity
    probabilities = head.probabilities(new.x)[:, :-1]
    confidences, right = probabilities.max(axis=1), new.right[np.arange(4000), probabilities.argmax(axis=1)]
    named = confidences >= head.min_confidence
    assert fitting.choice == sound and head.min_confidence >= 0.5 and named.mean() > 0.05
    assert (named & ~right).mean() < 0.035
    assert confidences[named].mean() == pytest.approx(right[named].mean(), abs=0.06)
