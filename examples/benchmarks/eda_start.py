"""CPU seconds of a newcomer's first calls, with no kernel compiled, and of the same calls later.

python examples/benchmarks/eda_start.py [CHECKOUT ...]  # others, to time side by side
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

README = """import eda
eda.maximize(lambda x: abs(x[1:] - x[:-1]).sum(), 30, budget=1000, seed=0).graph.edges"""
MIXED = """import eda
space = {"metal": ["tin", "lead", "zinc"], "layers": range(1, 30), "coated": [False, True]}
f = lambda x: (x["metal"] == "tin") + x["coated"] - (x["layers"] / 10 - 2) ** 2
eda.maximize(f, space, budget=40, seed=0)"""
SUGGEST = "suggest", "done.csv", "--space", "space.json", "--maximize", "yield"
CALLS = {
    "readme": ("-c", README),
    "mixed": ("-c", MIXED),
    "run": ("-m", "eda", "run", "spin-glass:64", "--seed", "0"),
    "suggest": ("-m", "eda", *SUGGEST),
}


def seconds(words, checkout, folder):
    """Return the CPU time of one Python process, or NaN if it fails."""
    before = os.times()
    settings = {"PYTHONPATH": str(checkout.resolve()), "NUMBA_CACHE_DIR": folder}
    done = subprocess.run(
        [sys.executable, *words], cwd=folder, env=os.environ | settings, capture_output=True
    )
    return float("nan") if done.returncode else sum(os.times()[2:4]) - sum(before[2:4])


def first_and_later(words, checkout, later):
    with tempfile.TemporaryDirectory() as folder:
        space = {"metal": ["tin", "lead"], "layers": list(range(1, 30))}
        rows = [f"{space['metal'][k % 2]},{2 * k},{k * (14 - k)}\n" for k in range(1, 13)]
        Path(folder, "space.json").write_text(json.dumps(space))
        Path(folder, "done.csv").write_text("".join(["metal,layers,yield\n", *rows]))
        return [seconds(words, checkout, folder) for _ in range(1 + later)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("others", nargs="*", type=Path)
    parser.add_argument("--calls", nargs="+", choices=CALLS, default=CALLS)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--later", action="store_true", help="also time a second call")
    given = parser.parse_args()
    checkouts = [Path(__file__).parents[2], *given.others]
    for name in given.calls:
        runs = [
            [first_and_later(CALLS[name], checkout, given.later) for checkout in checkouts]
            for _ in range(given.runs)
        ]
        for checkout, times in zip(checkouts, zip(*runs, strict=True), strict=True):
            medians = (f"{statistics.median(column):.1f} s" for column in zip(*times, strict=True))
            print(name, checkout, *medians, sep="  ", flush=True)


if __name__ == "__main__":
    main()
