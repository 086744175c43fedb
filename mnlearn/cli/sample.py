"""Draw independent rows of codes 0, 1, ... from a model.

Example: mnlearn sample out/model.json --rows 1000 --seed 0 --out rows.csv
"""

import argparse
import io
import os
import sys
from pathlib import Path

from mnlearn.common.cli.arguments import count
from mnlearn.common.cli.waits import naming_waits
from mnlearn.common.wording import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, help="a model.json, as `mnlearn fit` writes it")
    add("-n", "--rows", type=count, default=1000, metavar="M", help="how many (default: 1000)")
    add("--sweeps", type=count, metavar="N", help="Gibbs sweeps a row (default: enough to mix)")
    add("--seed", type=int, metavar="N", help="the same seed gives the same rows")
    add("--approximate", action="store_true", help="even if the model does not fit its table")
    add("--out", type=Path, metavar="FILE", help="a CSV file (default: standard output)")


@naming_waits("mnlearn.study.sample")
def run(arguments: argparse.Namespace) -> None:
    from mnlearn.common.files import write_csv
    from mnlearn.common.folder import output_file
    from mnlearn.study.sample import draw_table

    wanted = (
        arguments.model,
        arguments.rows,
        arguments.sweeps,
        arguments.seed,
        arguments.approximate,
    )
    if (out := arguments.out) is not None:
        with output_file(out, [arguments.model]) as scratch:
            write_csv(rows := draw_table(*wanted), scratch)
        print(f"Wrote {counted(len(rows), 'row')} of {counted(rows.shape[1], 'variable')} to {out}")
        return
    write_csv(draw_table(*wanted), content := io.BytesIO())
    try:
        print(content.getvalue().decode().replace(os.linesep, "\n"), end="", flush=True)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
