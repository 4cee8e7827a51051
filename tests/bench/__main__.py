"""Benchmarks, each on a fresh, durable PostgreSQL. Run them with nothing else on the machine."""

import argparse
import sys

import uvloop

from bryony_service.web.server import tune_process
from tests.bench import bets, clients, crowd, greed, growth, outside, quiet, witness
from tests.bench.figures import Figures
from tests.bench.history import durable_database

UNSIZED = {"bets": bets, "clients": clients, "crowd": crowd, "greed": greed, "quiet": quiet}
"""Those that take neither --events nor --refs."""


def main():
    parser = argparse.ArgumentParser("make bench", description=__doc__)
    parser.add_argument("which", nargs="?", choices=sorted([*UNSIZED, "growth", "outside", "witness"]), default="bets")
    parser.add_argument("--runs", type=int, default=3, help="how many times to take each measure")
    parser.add_argument("--seconds", type=int, default=8, help="the length of each run, 2 or more")
    parser.add_argument("--events", type=int, help="the longer log: 5,000,000 for growth, 200,000 for witness")
    parser.add_argument("--refs", type=int, default=100_000, help="the larger number of refs, for outside")
    flags, figures = parser.parse_args(), Figures()
    tune_process()
    with durable_database() as first:
        if flags.which == "growth":
            with durable_database() as second:
                uvloop.run(
                    growth.measure(figures, (first, second), flags.events or 5_000_000, flags.runs, flags.seconds)
                )
        elif flags.which == "outside":
            uvloop.run(outside.measure(figures, *first[:2], flags.refs, flags.runs, flags.seconds))
        elif flags.which == "witness":
            uvloop.run(witness.measure(figures, *first[:2], flags.events or 200_000, flags.runs, flags.seconds))
        else:
            uvloop.run(UNSIZED[flags.which].measure(figures, *first, flags.runs, flags.seconds))
    sys.exit(bool(figures.missed))


if __name__ == "__main__":
    main()
