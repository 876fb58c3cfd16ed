"""The one writer of HTML pages: a single file with no script and no link, where every string stays text."""

import io
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from har_nodes.extras import require_plots
from har_nodes.storage import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PLOT_WIDTH_IN = 9.6
_PLOT_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # The browser draws the text, so it can be searched and be in any script.
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "legend.frameon": False,
}
_HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2128; background: #fff; }
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #d0d7de; }
figure, .table { margin: 1rem 0; overflow-x: auto; }
svg { width: 100%; min-width: 36rem; height: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .2rem .9rem; text-align: left; }
th { border-bottom: 1px solid #57606a; }
tbody tr:nth-child(even) { background: #f3f5f7; }
.number { text-align: right; }
</style>
"""


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Table:
    """Cells are shown with `str`. The columns named in `numbers` are set flush right."""

    columns: Sequence[str]
    rows: Iterable[Sequence[object]]
    numbers: Sequence[str] = ()


@dataclass(frozen=True)
class Plot:
    """`draw` fills an empty matplotlib figure. `description` is read out by screen readers."""

    description: str
    draw: Callable[["Figure"], None]
    height_in: float = 3.0


Block = str | Heading | Table | Plot


def write_page(path: Path, title: str, blocks: Iterable[Block]) -> None:
    """Write `blocks` in order under `title`; a plain string is a paragraph."""
    require_plots()
    body = "\n".join(_html(block, index) for index, block in enumerate(blocks))
    page = f"{_HEAD}<title>{escape(title)}</title>\n<h1>{escape(title)}</h1>\n{body}\n</html>\n"
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")


def _html(block: Block, index: int) -> str:
    if isinstance(block, Heading):
        return f"<h2>{escape(block.text)}</h2>"
    if isinstance(block, Table):
        return _table(block)
    if isinstance(block, Plot):
        return f'<figure role="img" aria-label="{escape(block.description)}">{_svg(block, index)}</figure>'
    return f"<p>{escape(block)}</p>"


def _table(table: Table) -> str:
    styles = [' class="number"' if column in table.numbers else "" for column in table.columns]

    def row(tag: str, cells: Sequence[object]) -> str:
        pairs = zip(styles, cells, strict=True)
        return f"<tr>{''.join(f'<{tag}{style}>{escape(str(cell))}</{tag}>' for style, cell in pairs)}</tr>\n"

    head, body = row("th", table.columns), "".join(row("td", cells) for cells in table.rows)
    return f'<div class="table"><table><thead>{head}</thead><tbody>\n{body}</tbody></table></div>'


def _svg(plot: Plot, index: int) -> str:
    import matplotlib.style
    from matplotlib.figure import Figure

    text = io.StringIO()
    # The salt makes the ids the same on every run, and different between the plots of one page.
    style = {**_PLOT_STYLE, "svg.hashsalt": str(index)}
    with matplotlib.style.context(style, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(_PLOT_WIDTH_IN, plot.height_in), layout="constrained")
        plot.draw(figure)
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return text.getvalue()[text.getvalue().index("<svg") :]
