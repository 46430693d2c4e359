"""Time skdnn beside its peers and print the results as Markdown tables."""

import argparse
import sys

from benchmarks.harness.command import parse, positive_int, run_suites
from benchmarks.suites import (
    avx2,
    contributions,
    cores,
    features,
    options,
    prediction,
    resnet,
    scaling,
    search,
    sparse,
    sweep,
    training,
)
from benchmarks.suites.settings import Settings

SUITES = {
    "training": training.run,
    "resnet": resnet.run,
    "features": features.run,
    "sweep": sweep.run,
    "options": options.run,
    "avx2": avx2.run,
    "prediction": prediction.run,
    "contributions": contributions.run,
    "search": search.run,
    "sparse": sparse.run,
    "scaling": scaling.run,
    "cores": cores.run,
}
SYSTEMS = ("skdnn", "bfloat16", "mlp", "pytorch", "jax", "onnxruntime")


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "--repeats",
        type=positive_int,
        metavar="N",
        help="timed runs behind each median (default: 5, and fewer in the long suites)",
    )
    return run_suites(SUITES, Settings, **parse(parser, SUITES, SYSTEMS, default="training"))


if __name__ == "__main__":
    sys.exit(main())
