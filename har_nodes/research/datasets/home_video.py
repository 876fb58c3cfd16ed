"""The labels of GMDCSA24 (Alam, Sufian, Dutta, Leo and Hameed, 2024): acted clips in homes."""

import csv
import re
from pathlib import Path

from har_nodes.recordings.spans import Span
from har_nodes.research.datasets.archives import reading


def read_home_labels(folder: Path) -> dict[str, list[Span]]:
    """Return each clip's spans, from cells such as "Eating[5.1 to 5.8]; Standing[0 to 0.3; 1.5 to 2.2]"."""
    with reading(folder, "GMDCSA24"), (folder / "labels.csv").open(newline="", encoding="utf-8-sig") as file:
        return {
            row["clip"]: [
                Span(float(start), float(end), label.lower())
                for label, ranges in re.findall(r"([A-Za-z]+)[^\[;]*\[([^\]]*)\]", row["Classes"])
                for start, end in re.findall(r"([\d.]+) to ([\d.]+)", ranges)
            ]
            for row in csv.DictReader(file)
        }
