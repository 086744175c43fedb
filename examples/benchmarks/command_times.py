"""Wall-clock times of `mnlearn fit` on the House votes, and of 1,000 bootstraps of ADHD."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from _common import reference_folder

HOUSE = Path(__file__).parents[2] / "datasets" / "house_votes84.csv"


def seconds(*words, cache):
    """Run `mnlearn` with its compiled kernels kept in the folder `cache`."""
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "mnlearn", *map(str, words), "--out", Path(cache, "out")],
        env={**os.environ, "NUMBA_CACHE_DIR": cache},
        capture_output=True,
        check=True,
    )
    return time.perf_counter() - start


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        print(f"fit, House votes, first time: {seconds('fit', HOUSE, cache=cache):.1f} s")
        warm = sorted(seconds("fit", HOUSE, cache=cache) for _ in range(3))[1]
        print(f"fit, House votes, later:      {warm:.1f} s", flush=True)
        adhd = ["stability", reference_folder() / "tables" / "adhd.csv", "--drop", "group"]
        seconds(*adhd, "--resamples", 2, "--jobs", 1, cache=cache)
        print(f"1,000 bootstraps of ADHD:     {seconds(*adhd, '--subsets', 0, cache=cache):.1f} s")
        print(f"the same, with 500 subsets:   {seconds(*adhd, cache=cache):.1f} s")
