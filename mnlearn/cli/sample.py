"""Draw independent rows of 0/1 from a model.

Example: mnlearn sample out/model.json --rows 1000 --seed 0 --out rows.csv
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from mnlearn.common.cli.arguments import count
from mnlearn.common.wording import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, help="a model.json, as `mnlearn fit` writes it")
    add("-n", "--rows", type=count, default=1000, metavar="M", help="how many (default: 1000)")
    add("--sweeps", type=count, metavar="N", help="Gibbs sweeps a row (default: enough to mix)")
    add("--seed", type=int, metavar="N", help="the same seed gives the same rows")
    add("--out", type=Path, metavar="FILE", help="a CSV file (default: standard output)")


def run(arguments: argparse.Namespace) -> None:
    import pandas as pd

    from mnlearn.common.files import staged_output, write_csv
    from mnlearn.model import IsingModel

    out = arguments.out
    if arguments.seed is not None and arguments.seed < 0:
        raise ValueError("--seed must not be negative")
    if out is not None and out.exists() and (not out.is_file() or out.samefile(arguments.model)):
        raise ValueError(f"--out must name a CSV file, and {out} is something else")
    model = IsingModel.load(arguments.model)
    rows = model.sample(arguments.rows, arguments.sweeps, arguments.seed)
    numbered = model.names == tuple(range(model.n))  # a header of 0, 1 would be read as a row
    names = [f"x{k + 1}" for k in range(model.n)] if numbered else list(map(str, model.names))
    table = pd.DataFrame(rows, columns=names)
    if out is None:
        with tempfile.TemporaryDirectory() as scratch:
            write_csv(table, path := Path(scratch, "rows.csv"))
            _print_file(path)
        return
    with staged_output(out.parent) as folder:
        write_csv(table, folder / out.name)
    print(f"Wrote {counted(len(rows), 'row')} of {counted(model.n, 'variable')} to {out}")


def _print_file(path: Path) -> None:
    try:
        with path.open(encoding="utf-8-sig") as file:
            shutil.copyfileobj(file, sys.stdout)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
