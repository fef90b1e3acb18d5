"""Run this package beside its peers. Needs Linux, for each process's peak memory.

NX_DYNSBM_DATA names the folder of public networks, and GRAPH_TOOL_PYTHON a Python that has
graph-tool. Rows and peers that need either are skipped without it.
"""

import argparse
import sys
from fnmatch import fnmatch
from importlib import import_module

from .bench import Bench, describe_machine

SUITES = ("real", "speed", "accuracy", "evolving", "temporal", "width", "scaling", "prediction")


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("rows", nargs="*", help="names or patterns such as 'easy*'; all by default")
    parser.add_argument("--list", action="store_true", help="print the rows' names and stop")
    parser.add_argument("--no-peers", action="store_true", help="measure this package alone")
    parser.add_argument("--runs", type=int, default=5, help="most seeds for a measurement (5)")
    parser.add_argument("--limit", type=float, default=300, help="seconds for a process (300)")
    options = parser.parse_intermixed_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    rows = import_module(f"benchmarks.suites.{options.suite}").ROWS
    for pattern in options.rows:
        if not any(fnmatch(name, pattern) for name in rows):
            parser.error(f"no row matches {pattern!r}; the rows are {', '.join(rows)}")
    chosen = [name for name in rows if any(fnmatch(name, each) for each in options.rows or ["*"])]
    if options.list:
        print(*chosen, sep="\n")
        return 0
    sys.stdout.reconfigure(line_buffering=True)
    describe_machine()
    bench = Bench(not options.no_peers, options.runs, options.limit)
    for name in chosen:
        print(f"\n{name}")
        rows[name](bench)
    return int(bench.failed)


if __name__ == "__main__":
    sys.exit(main())
