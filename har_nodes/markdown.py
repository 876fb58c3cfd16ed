"""Figures as a Markdown table."""

from collections.abc import Iterable, Sequence


def markdown_table(columns: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> str:
    """A float is a share, an int a count, and None is not measured."""
    rule = ["---", *["--:"] * (len(columns) - 1)]
    return "\n".join(f"| {' | '.join(map(_text, line))} |" for line in (columns, rule, *rows))


def _text(cell: str | float | None) -> str:
    return "" if cell is None else f"{cell:.1%}" if isinstance(cell, float) else str(cell)
