"""CPU time of `mnlearn fit`: with an empty kernel cache, and later.

The unit is the CPU time of importing scikit-learn, pandas, numba and matplotlib, measured between
the runs. Arguments name other tables than the House votes. Windows does not report these times.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

HOUSE = Path(__file__).parents[2] / "datasets" / "house_votes84.csv"
UNIT = "-c", "import sklearn.base, pandas, numba, matplotlib.figure"


def seconds(*words, cache):
    """Return the CPU and wall-clock times of `python`, with its kernels kept in `cache`."""
    before, environment = os.times(), {**os.environ, "NUMBA_CACHE_DIR": cache}
    command = [sys.executable, *map(str, words)]
    subprocess.run(command, env=environment, capture_output=True, check=True)
    _, _, user, system, wall = (b - a for a, b in zip(before, os.times(), strict=True))
    return user + system, wall


def mnlearn(*words, cache):
    with tempfile.TemporaryDirectory() as out:
        return seconds("-m", "mnlearn", *words, "--out", out, cache=cache)


if __name__ == "__main__":
    for table in sys.argv[1:] or [HOUSE]:
        units, fits = [], []
        with tempfile.TemporaryDirectory() as cache:
            for _ in range(4):
                units.append(seconds(*UNIT, cache=cache)[0])
                fits.append(mnlearn("fit", table, cache=cache)[0])
        unit, first, later = median(units), fits[0], median(fits[1:])
        print(
            f"{Path(table).name}: first {first:.1f} s, or {first / unit:.1f} units of {unit:.2f} s;"
            f" later {later:.1f} s, or {later / unit:.2f} units",
            flush=True,
        )
