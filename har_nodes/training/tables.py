"""A benchmark's figures, as Markdown and as JSON."""

from collections.abc import Mapping
from dataclasses import dataclass

Cell = float | int | None


@dataclass(frozen=True)
class Tables:
    """Cells by title, row and column. A float is a share, an int a number, and None is not measured."""

    cells: Mapping[str, Mapping[str, Mapping[str, Cell]]]

    def to_json(self) -> dict[str, object]:
        return dict(self.cells)

    def markdown(self) -> str:
        parts: list[str] = []
        for title, rows in self.cells.items():
            columns = list(next(iter(rows.values())))
            lines = [["", *columns], ["---", *["--:"] * len(columns)]]
            lines += ([name, *map(_text, row.values())] for name, row in rows.items())
            parts += (f"### {title}", "\n".join(f"| {' | '.join(line)} |" for line in lines))
        return "\n\n".join(parts)


def _text(cell: Cell) -> str:
    return "" if cell is None else f"{cell:.1%}" if isinstance(cell, float) else str(cell)
