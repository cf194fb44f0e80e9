"""Write an evaluation as results.json and as one self-contained page."""

import json
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from voxgate.evaluation.evaluation import Evaluation
from voxgate.evaluation.plots import all_plots


def write_results(evaluation: Evaluation, path: Path) -> None:
    path.write_text(json.dumps(evaluation.as_json(), indent=2, allow_nan=False) + "\n", encoding="utf-8")


def write_report(evaluation: Evaluation, path: Path) -> None:
    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    page = pages.get_template("report.html").render(evaluation=evaluation, plots=all_plots(evaluation.systems))
    path.write_text(page, encoding="utf-8", errors="replace")  # a folder's name need not be valid Unicode
