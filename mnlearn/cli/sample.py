"""Draw independent rows of codes 0, 1, ... from a model.

Example: mnlearn sample out/model.json --rows 1000 --seed 0 --out rows.csv
"""

import argparse
import io
import os
import shutil
import sys
from pathlib import Path

from mnlearn.cli.console import announcing
from mnlearn.common.activity import doing
from mnlearn.common.cli.arguments import count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, help="a model.json, as `mnlearn fit` writes it")
    add("-n", "--rows", type=count, default=1000, metavar="M", help="how many (default: 1000)")
    add("--sweeps", type=count, metavar="N", help="Gibbs sweeps a row (default: enough to mix)")
    add("--seed", type=int, metavar="N", help="the same seed gives the same rows")
    add("--out", type=Path, metavar="FILE", help="a CSV file (default: standard output)")


def run(arguments: argparse.Namespace) -> None:
    wanted = arguments.model, arguments.rows, arguments.sweeps, arguments.seed
    with announcing("mnlearn.study.sample"):
        from mnlearn.common.files import write_csv
        from mnlearn.study.sample import draw_table, save_drawn_table

        doing("Sampling the model")
        if arguments.out is not None:
            print(save_drawn_table(*wanted, arguments.out))
            return
        write_csv(draw_table(*wanted), content := io.BytesIO())
    content.seek(0)
    try:
        shutil.copyfileobj(io.TextIOWrapper(content, "utf-8"), sys.stdout)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
