"""Collects sections, and writes report.html with its tables as TSV and its figures as SVG."""

import base64
import json
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from io import BytesIO
from math import isnan
from pathlib import Path
from typing import Any, Literal

import jinja2
import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ...stimuli.atomic import write_atomically
from ...stimuli.tables import write_table
from ..studies.cache import StepCache
from .findings import Finding, format_p
from .style import STYLE

MAX_ROWS_SHOWN = 160
OUTPUTS_VERSION = 1


@dataclass(frozen=True)
class Item:
    kind: Literal["text", "warning", "heading", "figure", "table"]
    text: str
    file: str = ""
    image: str = ""
    header: tuple[str, ...] = ()
    numeric: tuple[bool, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()
    n_rows: int = 0
    folded: bool = False


def slug(text: str) -> str:
    """Users' text as a harmless file name or anchor."""
    return re.sub(r"[^\w]+", "-", text.lower()).strip("-")[:80] or "unnamed"


def _cell(value: Any, column: str) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if pd.isna(value):
        return ""
    if not isinstance(value, float | np.floating):
        return str(value)
    if column == "p" or column.startswith("p_") or column.endswith("_p"):
        return "< 0.001" if value < 0.001 else f"{value:.3f}"
    return (f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}").replace("-", "−")


def _render_svg(draw: Callable[..., Figure], arguments: tuple[Any, ...]) -> bytes:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        # Text stays text in the SVG, so the browser finds glyphs that Matplotlib's font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        buffer = BytesIO()
        draw(*arguments).savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()


@dataclass
class Section:
    report: "Report"
    title: str
    items: list[Item] = field(default_factory=list)

    def text(self, text: str) -> None:
        self.items.append(Item("text", text))

    def warning(self, text: str) -> None:
        self.items.append(Item("warning", text))

    def heading(self, text: str) -> None:
        self.items.append(Item("heading", text))

    def figure(
        self,
        name: str,
        caption: str,
        draw: Callable[..., Figure],
        *arguments: Any,
        folded: bool = False,
    ) -> None:
        """Shows `draw(*arguments)`, which is drawn again only when the arguments change."""
        path = self.report.new_file("figures", name, ".svg")
        svg = self.report.cache.within("figures").get(
            path.stem, (draw.__qualname__, arguments), lambda: _render_svg(draw, arguments)
        )
        write_atomically(path, svg)
        image = base64.b64encode(svg).decode()
        self.items.append(Item("figure", caption, f"figures/{path.name}", image, folded=folded))

    def table(self, name: str, caption: str, frame: pd.DataFrame, folded: bool = False) -> None:
        path = self.report.save_table(name, frame)
        if frame.empty:
            return
        header = [str(column) for column in frame.columns]
        shown = frame.head(MAX_ROWS_SHOWN).itertuples(index=False)
        self.items.append(
            Item(
                "table",
                caption,
                f"tables/{path.name}",
                header=tuple(
                    re.sub(r" uv$", " (µV)", column.replace("_", " ")) for column in header
                ),
                numeric=tuple(dtype.kind in "iuf" for dtype in frame.dtypes),
                rows=tuple(tuple(map(_cell, row, header)) for row in shown),
                n_rows=len(frame),
                folded=folded,
            )
        )


@dataclass
class Report:
    """Findings come first, whenever they are added; sections follow in the order of creation."""

    results_dir: Path
    title: str
    banner: str = ""
    """What nobody may miss, such as that the data are simulated."""
    summary: str = ""
    """How to read the findings."""
    facts: list[tuple[str, str]] = field(default_factory=list)
    """(figure, label) pairs beside the title."""
    warnings: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    span_ms: tuple[float, ...] = (0, 1000)
    """The span that the findings' time lines show."""
    sections: list[Section] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    """What this analysis wrote. Files that only an earlier one wrote are removed."""

    @property
    def cache(self) -> StepCache:
        return StepCache(self.results_dir / "cache")

    def section(self, title: str) -> Section:
        self.sections.append(Section(self, title))
        return self.sections[-1]

    def new_file(self, folder: str, name: str, suffix: str) -> Path:
        (self.results_dir / folder).mkdir(parents=True, exist_ok=True)
        path, copy = self.results_dir / folder / f"{slug(name)}{suffix}", 1
        while path in self.files:
            copy += 1
            path = path.with_name(f"{slug(name)}-{copy}{suffix}")
        if path.is_symlink():  # As in a downloaded dataset; writing would change its target.
            path.unlink()
        self.files.append(path)
        return path

    def save_table(self, name: str, frame: pd.DataFrame) -> Path:
        """Writes tables/NAME.tsv without showing it."""
        path = self.new_file("tables", name, ".tsv")
        write_table(frame, path)
        return path

    def write(self) -> Path:
        columns = [column.name for column in fields(Finding) if column.name != "section"]
        self.save_table("findings", pd.DataFrame(map(vars, self.findings), columns=columns))
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters.update(slug=slug, p=format_p, cell=lambda value: _cell(value, ""))
        environment.tests["known"] = lambda value: not isnan(value)
        path = self.results_dir / "report.html"
        page = environment.get_template("page.html").render(report=self)
        write_atomically(path, page.encode())
        self._remove_earlier_outputs()
        return path

    def _remove_earlier_outputs(self) -> None:
        """A stale table would pass for a current one. Files that people put here stay."""
        listing = self.cache.folder / "outputs.json"
        now = {path.relative_to(self.results_dir).as_posix() for path in self.files}
        try:
            earlier = set(json.loads(listing.read_bytes())["files"])
        except (OSError, ValueError, KeyError, TypeError):
            earlier = set()
        # The list may have come with someone else's results, and must reach nothing outside them.
        for path in list(self.results_dir.glob("*/*")):
            is_stale = path.relative_to(self.results_dir).as_posix() in earlier - now
            if is_stale and not path.parent.is_symlink():
                path.unlink()
        outputs = {"version": OUTPUTS_VERSION, "files": sorted(now)}
        write_atomically(listing, json.dumps(outputs).encode())
