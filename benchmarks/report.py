"""A benchmark's results as a table, JSON and a plot."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import matplotlib.figure


@dataclass(frozen=True)
class Result:
    figures: dict[str, float | None]
    stages_ms: dict[str, int] = field(default_factory=dict[str, int])
    """Medians, so they need not add up to the median of the whole."""
    details: list[dict[str, Any]] = field(default_factory=list[dict[str, Any]])

    @property
    def column(self) -> dict[str, float | None]:
        return self.figures | {f"stage: {stage} (ms)": ms for stage, ms in self.stages_ms.items()}


def table(results: Mapping[str, Result]) -> str:
    """Markdown. Behind a peer's times and error rates stands the ratio of ours to theirs."""
    columns = [result.column for result in results.values()]
    rows = [["", *results]]
    for name in columns[0]:
        ours, *others = (column.get(name) for column in columns)
        has_ratio = name.endswith(("median (ms)", "p95 (ms)", "word errors (%)"))
        ratios = ["", *(f" ({ours / theirs:.2f})" if ours and theirs and has_ratio else "" for theirs in others)]
        shown = ("-" if value is None else f"{value:g}" for value in (ours, *others))
        rows.append([name, *map(str.__add__, shown, ratios)])
    return markdown(rows)


def markdown(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the heading."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def save(name: str, results: Mapping[str, Result], setup: Mapping[str, object], folder: Path) -> list[Path]:
    document = {"setup": setup, "systems": {system: asdict(result) for system, result in results.items()}}
    return write(folder, name, document, _plot(results) if any(each.stages_ms for each in results.values()) else None)


def write(folder: Path, name: str, document: Mapping[str, object], figure: Any = None) -> list[Path]:
    """As JSON, and the plot if there is one. It prints where they are."""
    files = [folder / f"{name}.json"]
    files[0].write_text(json.dumps(document, indent=2, ensure_ascii=False), "utf-8")
    if figure:
        for axes in figure.axes:
            axes.spines[["top", "right"]].set_visible(False)
        files.append(folder / f"{name}.png")
        figure.savefig(files[1], dpi=110)
    print("\nSaved:", *files)
    return files


def new_figure(width: float, height: float) -> Any:
    return matplotlib.figure.Figure(figsize=(width, height), layout="constrained")


def _plot(results: Mapping[str, Result]) -> Any:
    figure = new_figure(9, 1.9 + 0.6 * len(results))
    axes = figure.subplots()
    longest = max(sum(result.stages_ms.values()) for result in results.values())
    left = [0] * len(results)
    for stage in next(iter(results.values())).stages_ms:
        widths = [max(0, result.stages_ms[stage]) for result in results.values()]
        bars = axes.barh(list(results), widths, left=left, height=0.6, label=stage)
        axes.bar_label(bars, [ms if ms > longest / 30 else "" for ms in widths], label_type="center", color="white")
        left = [start + width for start, width in zip(left, widths, strict=True)]
    axes.invert_yaxis()
    axes.set_xlabel("ms after the person's last word (each stage's median)")
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure
