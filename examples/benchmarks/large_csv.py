"""Time and peak memory of the whole `mnlearn fit` on CSV files of 100 columns and many rows."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

COLUMNS = 100


def write_chain(path, rows, missing):
    """Write a Markov chain of bits, with a share of its cells replaced by "?"."""
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        file.write(",".join(f"v{k}" for k in range(COLUMNS)).encode() + b"\n")
        for start in range(0, rows, 10_000):
            flips = rng.random((min(10_000, rows - start), COLUMNS)) < [0.5] + [0.3] * (COLUMNS - 1)
            bits = flips.cumsum(axis=1) % 2
            text = np.full((len(bits), 2 * COLUMNS), ord(","), dtype=np.uint8)
            text[:, ::2] = np.where(rng.random(bits.shape) < missing, ord("?"), ord("0") + bits)
            text[:, -1] = ord("\n")
            file.write(text.tobytes())


def measure(folder, rows, missing):
    """Return the wall seconds, CPU seconds, peak megabytes and number of edges of one fit."""
    write_chain(folder / "table.csv", rows, missing)
    command = [sys.executable, "-m", "mnlearn", "fit", folder / "table.csv", "--out", folder]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("mnlearn fit failed")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    edges = len((folder / "edges.csv").read_text().splitlines()) - 1
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes, edges


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--missing", type=float, default=0.0, help="the share of missing cells")
    arguments = parser.parse_args()
    print("     rows  seconds  CPU seconds  peak MB  edges (true: 99)")
    with tempfile.TemporaryDirectory() as scratch:
        for rows in arguments.rows:
            wall, cpu, megabytes, edges = measure(Path(scratch), rows, arguments.missing)
            print(f"{rows:9,} {wall:8.1f} {cpu:12.1f} {megabytes:8.0f} {edges:6}", flush=True)
