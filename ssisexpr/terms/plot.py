"""Pictures of the leading terms. They need the extra `plot`."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Literal

import pyarrow as pa

from ..errors import UsageError
from ..libraries import extra_hint

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Style = Literal["cloud", "bars"]

ENDINGS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_MOST_TERMS = {"cloud": 120, "bars": 25}
_LONGEST_LABEL = 40
_COLOURS = ("#1b4f72", "#117a65", "#b9520b", "#6c3483", "#2874a6", "#515a5a")


class Plot:
    """A picture of the leading terms, to be drawn later. It needs the extra `plot`.

    - `path` is the name of the picture's file. Its ending chooses the format, and must be `.png`,
      `.svg`, `.pdf`, `.jpg` or `.jpeg`. The attribute `path` holds it.
    - `style` is `"cloud"` for a word cloud of up to 120 terms, or `"bars"` for a bar chart of up to
      25.

    Raises `UsageError` for any other ending or for a missing library. Make the plot before any long
    work, so that these errors come first.
    """

    def __init__(self, path: str, style: Style) -> None:
        self.path, self._style = path, style
        self._ending = Path(path).suffix.lower()
        if self._ending not in ENDINGS:
            hint = f"end its name in {', '.join(ENDINGS)}"
            raise UsageError(f"cannot draw {path}", code="unknown-format", hint=hint)
        for library in ("matplotlib", "wordcloud") if style == "cloud" else ("matplotlib",):
            if find_spec(library) is None:
                hint = extra_hint("plot")
                raise UsageError(f"--plot needs {library}", code="missing-library", hint=hint)

    def draw(self, ranked: pa.Table, measure: str, file: BinaryIO) -> None:
        """Draws the picture.

        - `ranked` is a pyarrow table of two columns, the terms and their values, with the highest
          value first. The results of `extract_terms` and `TermLookup.totals` have this form.
        - `measure` says what the values are, such as `"frequency"`, for the title of a bar chart.
        - `file` is an open binary file, to which the picture is written.
        """
        from matplotlib.figure import Figure

        leading = ranked.slice(0, _MOST_TERMS[self._style])
        terms, values = (column.to_pylist() for column in leading.columns)
        terms = [" ".join(term.split()) for term in terms]
        labels = [t if len(t) <= _LONGEST_LABEL else t[: _LONGEST_LABEL - 1] + "…" for t in terms]
        is_bars = bool(labels) and self._style == "bars"
        size = (8, 1.2 + 0.27 * len(labels)) if is_bars else (10, 6)
        figure = Figure(figsize=size, dpi=150, layout="constrained")
        axes = figure.subplots()
        if is_bars:
            _draw_bars(axes, labels, values)
            of = f" of {len(ranked):,}" if len(ranked) > len(labels) else ""
            axes.set_title(f"The leading {len(labels)}{of} terms, by {measure}", loc="left")
        else:
            axes.set_axis_off()
            if labels:
                _draw_cloud(axes, labels, values)
            else:
                axes.text(0.5, 0.5, "No terms were found", ha="center", size=20)
        figure.savefig(file, format=self._ending[1:])


def _draw_bars(axes: Axes, labels: list[str], values: list[float]) -> None:
    places = range(len(labels))
    bars = axes.barh(places, values, color=_COLOURS[0])
    axes.bar_label(bars, [f"{value:,.2f}".removesuffix(".00") for value in values], padding=3)
    axes.set_yticks(places, labels, parse_math=False)
    axes.set(xticks=[], xlim=(0, 1.1 * values[0] or 1), ylim=(len(labels) - 0.4, -0.6))
    axes.tick_params(left=False)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def _draw_cloud(axes: Axes, labels: list[str], values: list[float]) -> None:
    from matplotlib.font_manager import findfont
    from wordcloud import WordCloud

    cloud = WordCloud(
        font_path=str(findfont("DejaVu Sans")),
        width=750,
        height=450,
        scale=2,
        margin=4,
        max_font_size=110,
        background_color="white",
        color_func=lambda *_, random_state, **__: random_state.choice(_COLOURS),
        random_state=0,
    )
    # wordcloud leaves out a score of 0, which TFIDF gives to a term that is in every row.
    least = values[0] / 1000 or 1
    weights = {label: max(value, least) for label, value in zip(labels, values, strict=True)}
    axes.imshow(cloud.generate_from_frequencies(weights).to_array())
