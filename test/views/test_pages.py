import os
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from scenes.answers import (
    AWKWARD_LABELS,
    accident,
    breakfast,
    counter_at,
    people_during,
    person,
    recipes_at,
    timed,
)

from har_nodes.views.reports.page import Heading, Plot, Table, write_page
from har_nodes.views.reports.recipe_curves import MAX_SAMPLES, RecipeCurves
from har_nodes.views.reports.replay import reporting
from har_nodes.views.reports.scores import write_scores_report
from har_nodes.views.timeline import Timeline

pytest.importorskip("matplotlib", reason="pages need the `plots` extra")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.rows, self.texts, self.plotted = [], [], [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]
        self.rows += [[]] * (tag == "tr")

    def handle_data(self, text):
        if text.strip():
            self.texts.append(text)
            self.plotted += [text] * (self.tags[-1] == "text")
            if self.tags[-1] in ("td", "th"):
                self.rows[-1] = [*self.rows[-1], text]


def report(path, records, name="kitchen.mp4"):
    timeline = Timeline()
    with reporting(path, name, timeline) as update:
        for record, time_s in timed(records):
            timeline.update(record, time_s)
            update(record, time_s)
        timeline.finish()
    return path.read_text()


@pytest.fixture(scope="module")
def awkward_report(tmp_path_factory):
    records = []
    for step, label in enumerate(AWKWARD_LABELS):
        records += people_during(step, step + 1, person(label, "sitting"))
        records += [
            counter_at(step, label, "ADD"),
            recipes_at(step, label, **dict.fromkeys(AWKWARD_LABELS, 0.3)),
        ]
    path = tmp_path_factory.mktemp("pages") / "report.html"
    report(path, records, "<i>.mp4")
    return path


def assert_labels_are_text(page):
    assert not {"b", "i", "script"} & set(page.tags)
    assert "Replay of <i>.mp4" in page.texts
    for label in AWKWARD_LABELS:
        assert [label, "activity"] in [row[:2] for row in page.rows]
        assert label in page.plotted


def test_a_report_shows_a_fall_and_no_recipes_when_nothing_was_handled(tmp_path):
    page = Page(report(tmp_path / "report.html", [*accident(), recipes_at(12, coffee=0.3)]))
    assert {"person 1: events", "fell", "got up"} <= set(page.plotted)
    assert ["0:04.0", "person 1 fell"] in page.rows
    assert "Recipes" not in page.texts


def test_a_report_has_the_timeline_the_totals_the_counter_and_the_recipes(tmp_path):
    html = report(tmp_path / "report.html", breakfast())
    page = Page(html)
    assert {"person 1: activity", "person 1: posture", "eating", "coffee", "juice"} <= set(page.plotted)
    assert "How well the counter fits each recipe at each moment" in page.plotted
    for row in (
        ["eating", "activity", "1", "5.0"],
        ["0:09.0", "cup removed"],
        ["0:05.0 to 0:09.0", "coffee"],
    ):
        assert row in page.rows
    assert all(link.startswith(("#", "data:")) for link in page.links)
    assert report(tmp_path / "again.html", breakfast()) == html


def test_a_report_of_an_empty_room_says_so(tmp_path):
    assert "Nobody was in view." in Page(report(tmp_path / "report.html", people_during(0, 1))).texts


def test_labels_stay_text(awkward_report):
    assert_labels_are_text(Page(awkward_report.read_text()))


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the path")
def test_labels_stay_text_in_a_browser(awkward_report, tmp_path):
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking"]
    flags += ["disable-component-update", "disable-sync", "dump-dom", f"user-data-dir={tmp_path}"]
    flags += ["no-sandbox"] * (os.geteuid() == 0)
    command = ["chromium", *(f"--{flag}" for flag in flags), awkward_report.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    assert_labels_are_text(Page(dom))


def test_every_kind_of_block_is_escaped(tmp_path):
    text = '"><b>$\\bad$'
    blocks = [text, Heading(text), Table([text], [[text]]), Plot(text, lambda figure: figure.suptitle(text))]
    write_page(tmp_path / "page.html", text, blocks)
    page = Page((tmp_path / "page.html").read_text())
    assert page.texts.count(text) == 7
    assert "b" not in page.tags


def test_scores_come_from_the_confusion(tmp_path):
    confusion = {("eat", "eat"): 6, ("eat", "<b>"): 2, ("eat", ""): 2, ("<b>", "eat"): 2, ("nap", ""): 1}
    write_scores_report(tmp_path / "scores.html", "Scores", {"Accuracy": "46%"}, {"Frames": confusion})
    page = Page((tmp_path / "scores.html").read_text())
    assert page.rows[1:] == [
        ["Accuracy", "46%"],
        ["Class", "Frames", "Recall", "Precision", "F1"],
        ["<b>", "2", "0.0%", "0.0%", "0.0%"],
        ["eat", "10", "60.0%", "75.0%", "66.7%"],
        ["nap", "1", "0.0%", "n/a", "0.0%"],
    ]
    assert {"<b>", "unknown", "60", "20", "100"} <= set(page.plotted)


def test_curves_of_a_long_replay_are_bounded_and_keep_a_short_peak():
    curves = RecipeCurves()
    for step in range(10_000):
        curves.update(recipes_at(step, coffee=0.6 if step == 7777 else 0.1), step)
    assert MAX_SAMPLES / 3 < len(curves.times_s) < MAX_SAMPLES
    assert curves.peak == pytest.approx(0.9)
