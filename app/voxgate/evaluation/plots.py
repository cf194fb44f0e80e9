"""The report's plots, as SVG to set inside a page."""

import io
import re
from collections.abc import Mapping
from math import ceil

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FormatStrFormatter, LogLocator, MaxNLocator, NullLocator
from scipy.special import ndtri

from voxgate.evaluation.results import FALSE_ACCEPT, OpenSet, SystemResult

Results = Mapping[str, SystemResult]

WIDTH_INCHES = 10.0
INK, MEMBERS, STRANGERS = "#1d2733", "#1f77b4", "#e8833a"
DET_TICKS = (0.1, 0.5, 2, 5, 10, 20, 40, 60, 80, 95)

_COLOURS = ("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#bcbd22", "#17becf")
_OUR_COLOURS = {"voxgate": INK, "voxgate-neural": "#6f7f95"}
_MARKERS = "osD^vP<X>*h"


def all_plots(results: Results) -> dict[str, str]:
    with matplotlib.rc_context():
        matplotlib.rc("svg", fonttype="none", hashsalt="voxgate")
        matplotlib.rc("font", family=["DejaVu Sans", "sans-serif"], size=9)
        matplotlib.rc("axes", edgecolor="#9aa5b1", grid=True, axisbelow=True, titlesize=10, titlelocation="left")
        matplotlib.rc("axes.spines", top=False, right=False)
        matplotlib.rc("grid", color="#e8ebef")
        return {"sizes": _svg(_sizes(results)), "det": _svg(_det(results)), "scores": _svg(_histograms(results))}


def _sizes(results: Results) -> Figure:
    figure = Figure((WIDTH_INCHES, 4), layout="constrained")
    accuracy, time = figure.subplots(1, 2)
    for name, result in results.items():
        top1 = [rate for closed in result.sizes.values() if (rate := closed.rates["top1"])]
        _line(accuracy, results, name, list(result.sizes), [rate.value for rate in top1])
        _line(time, results, name, list(result.sizes), [closed.identify_ms for closed in result.sizes.values()])
        lows, highs = [rate.low for rate in top1], [rate.high for rate in top1]
        accuracy.vlines(list(result.sizes), lows, highs, color=_colour(results, name), alpha=0.3, linewidth=3)
    sizes = list(next(iter(results.values())).sizes)
    for axes in (accuracy, time):
        axes.set(xscale="log", xlabel="Speakers enrolled")
        axes.set_xticks(sizes, map(str, sizes))
        axes.xaxis.set_minor_locator(NullLocator())
    accuracy.set(title="Top-1 accuracy, %", ylim=(max(accuracy.get_ylim()[0], -1), 101))
    time.set(title="CPU time for one probe, ms", yscale="log")
    time.set_ylim(time.get_ylim()[0] / 1.6, time.get_ylim()[1] * 1.6)
    time.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_locator=NullLocator())
    time.yaxis.set_major_formatter(FormatStrFormatter("%g"))
    figure.legend(*accuracy.get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def _det(results: Results) -> Figure:
    figure = Figure((WIDTH_INCHES, 5), layout="constrained")
    axes, edge = figure.subplots(), DET_TICKS[0] / 200
    for name, result in results.items():
        # A rate of nought lies infinitely far out on these axes, so it is drawn along their edge.
        strangers_in, missed = ndtri(np.clip(result.open_set.tradeoff.curve(), edge, 1 - edge))
        _line(axes, results, name, strangers_in.tolist(), missed.tolist()).set_markevery(0.15)
    limits = (ndtri(0.8 * edge), ndtri(0.985))
    axes.axline((0, 0), slope=1, color="#9aa5b1", linestyle=":", label="equal error")
    axes.set(xlabel="Strangers let in, %", ylabel="Members missed, %", xlim=limits, ylim=limits)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(ndtri(np.array(DET_TICKS) / 100), [f"{tick:g}" for tick in DET_TICKS])
    figure.legend(loc="outside right center", frameon=False)
    return figure


def _histograms(results: Results) -> Figure:
    columns = min(len(results), 3)
    rows = ceil(len(results) / columns)
    figure = Figure((WIDTH_INCHES, 0.5 + 1.9 * rows), layout="constrained")
    for place, (name, result) in enumerate(results.items(), 1):
        _histogram(figure.add_subplot(rows, columns, place, title=name, yticks=[]), result.open_set)
    key = [
        Patch(color=MEMBERS, alpha=0.6, label="members"),
        Patch(color=STRANGERS, alpha=0.6, label="strangers"),
        Line2D([], [], color=INK, linestyle="--", label=f"threshold that lets in {FALSE_ACCEPT:.0%} of strangers"),
        Line2D([], [], color=INK, label="the service's own threshold (median)"),
    ]
    has_own = any(result.open_set.own_threshold is not None for result in results.values())
    figure.legend(handles=key if has_own else key[:-1], loc="outside upper center", ncols=4, frameon=False)
    return figure


def _histogram(axes: Axes, open_set: OpenSet) -> None:
    scored = [trial for trial in open_set.trials if trial.named is not None]
    if not scored:
        return
    span = np.quantile([trial.score for trial in scored], (0.002, 0.998))
    for member, colour in ((False, STRANGERS), (True, MEMBERS)):
        scores = np.clip([trial.score for trial in scored if trial.member == member], span[0], span[1])
        axes.hist(scores, bins=40, range=(span[0], span[1]), color=colour, alpha=0.6, histtype="stepfilled")
    axes.axvline(min(open_set.tradeoff.threshold_at(FALSE_ACCEPT), span[1]), color=INK, linestyle="--", linewidth=1)
    if open_set.own_threshold is not None:
        axes.axvline(open_set.own_threshold, color=INK, linewidth=1.4)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.spines["left"].set_visible(False)


def _line(axes: Axes, results: Results, name: str, x: list[float] | list[int], y: list[float]) -> Line2D:
    marker, width = _MARKERS[list(results).index(name)], 2.4 if name in _OUR_COLOURS else 1.3
    return axes.plot(x, y, label=name, color=_colour(results, name), marker=marker, markersize=4.5, linewidth=width)[0]


def _colour(results: Results, name: str) -> str:
    return _OUR_COLOURS.get(name) or _COLOURS[[each for each in results if each not in _OUR_COLOURS].index(name)]


def _svg(figure: Figure) -> str:
    """Without the XML prologue and namespaces, which HTML does not need."""
    file = io.StringIO()
    figure.savefig(file, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return re.sub(r' xmlns(:\w+)?="[^"]*"', "", "<svg" + file.getvalue().partition("<svg")[2])
