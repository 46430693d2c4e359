"""Score skdnn's defaults beside its peers' and print the results as Markdown tables."""

import argparse
import ast
import sys
from pathlib import Path
from typing import Any

from benchmarks.accuracy import (
    cardinality,
    images,
    intervals,
    latency,
    monotone,
    raw,
    reading,
    signals,
    tables,
    text,
    toys,
    waits,
)
from benchmarks.accuracy.settings import Settings
from benchmarks.harness.command import absolute_path, parse, positive_int, run_suites

SUITES = {
    "tables": tables.run,
    "raw": raw.run,
    "small": raw.run_small,
    "intervals": intervals.run,
    "monotone": monotone.run,
    "text": text.run,
    "free-text": reading.run_free_text,
    "csv": reading.run_csv,
    "cardinality": cardinality.run,
    "latency": latency.run,
    "images": images.run,
    "signals": signals.run,
    "toys": toys.run,
    "waits": waits.run,
}
SYSTEMS = (
    "skdnn",
    "earlier",
    "lightgbm",
    "mlp",
    "boosting",
    "forest",
    "catboost",
    "linear",
    "logistic",
    "tfidf",
    "pytorch",
    "minirocket",
)


def folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {text}")
    return absolute_path(text)


def scores_file(text: str) -> Path:
    return folder(str(Path(text).parent)) / Path(text).name


def assignment(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, not {text!r}")
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return name, value  # a bare word, as in activation=gelu


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.accuracy", description=__doc__)
    add = parser.add_argument
    add(
        "folder",
        type=folder,
        help="holds .npz files, more in signals/, and Parquet files in raw/ and text/",
    )
    add("--seeds", type=positive_int, default=3, metavar="N", help="default: %(default)s")
    add(
        "--set",
        dest="params",
        type=assignment,
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="parameters for skdnn",
    )
    add("--validate", action="store_true", help="score on 25%% of the training rows, held out")
    add("--peers", type=scores_file, metavar="FILE", help="keep the peers' scores in this CSV file")
    return run_suites(SUITES, Settings, **parse(parser, SUITES, SYSTEMS, default="all"))


if __name__ == "__main__":
    sys.exit(main())
