"""Collecting repeated measurements, and printing their medians, spreads and ratios."""

import os
import platform
import statistics
import sys
from collections import defaultdict
from pathlib import Path


class Figures:
    def __init__(self):
        self._runs = defaultdict(list)
        self.missed = []

    def add(self, name, value):
        self._runs[name].append(value)
        print(f"  {name}: {_shown(value)}", file=sys.stderr, flush=True)

    def __getitem__(self, name):
        return statistics.median(self._runs[name])

    def show(self):
        print(f"\n{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
        print("\n| Measure | Median | Least to most |\n|---|---:|---:|")
        for name, runs in self._runs.items():
            print(f"| {name} | {_shown(self[name])} | {_shown(min(runs))} to {_shown(max(runs))} |")
        print()

    def judge(self, name, value, at_least=None, at_most=None):
        met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
        wanted = f"at least {at_least}" if at_least else f"at most {at_most}" if at_most else None
        print(f"{name}: {_shown(value)}" + (f" ({wanted}: {'met' if met else 'MISSED'})" if wanted else ""))
        if not met:
            self.missed.append(name)


def _shown(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.2f}"


def memory_mb(pid, measure="VmRSS"):
    (line,) = (line for line in Path(f"/proc/{pid}/status").read_text().splitlines() if line.startswith(measure))
    return int(line.split()[1]) / 1024
