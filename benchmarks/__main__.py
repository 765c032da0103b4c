"""Print a Markdown table of the benchmarks named, or of all. Run it on an otherwise idle machine."""

import argparse
import os
import platform

from benchmarks import decisions, estimates, gate, grids, interfaces, quality, real, serving, speed

ALL = [
    speed.simulator,
    speed.features,
    speed.card_precision,
    speed.end_to_end,
    speed.grids,
    speed.weekly,
    speed.history,
    speed.scale,
    quality.flaml,
    quality.switches,
    *estimates.ALL,
    decisions.decisions,
    gate.gate,
    grids.six_grids,
    serving.serving,
    interfaces.interfaces,
]

if __name__ == "__main__":
    by_name = {benchmark.__name__: benchmark for benchmark in ALL}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(by_name))
    parser.add_argument("--sparkov", metavar="FILE", help="select on this output of the Sparkov generator")
    parser.add_argument("--ieee", metavar="FILE", help="fraudsel, its scorer and FLAML on IEEE-CIS")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(by_name):
        parser.error(f"there is no benchmark {unknown.pop()!r}; choose from {', '.join(by_name)}")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| Work | Plain | fraudsel | Ratio | Note |\n| --- | --- | --- | --- | --- |")
    for name in arguments.names or ([] if arguments.sparkov or arguments.ieee else by_name):
        by_name[name]()
    if arguments.sparkov:
        quality.sparkov(arguments.sparkov)
    if arguments.ieee:
        for benchmark in (real.ieee, serving.serving, real.ieee_flaml):
            benchmark(arguments.ieee)
