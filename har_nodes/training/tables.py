"""A benchmark's figures, as Markdown and as JSON."""

from collections.abc import Mapping
from dataclasses import dataclass

from har_nodes.markdown import markdown_table

Cell = float | int | None


@dataclass(frozen=True)
class Tables:
    """Cells by title, row and column. A float is a share, an int a count, and None is not measured."""

    cells: Mapping[str, Mapping[str, Mapping[str, Cell]]]

    def to_json(self) -> dict[str, object]:
        return dict(self.cells)

    def markdown(self) -> str:
        parts: list[str] = []
        for title, rows in self.cells.items():
            columns = ["", *next(iter(rows.values()))]
            lines = ([name, *row.values()] for name, row in rows.items())
            parts += (f"### {title}", markdown_table(columns, lines))
        return "\n\n".join(parts)
