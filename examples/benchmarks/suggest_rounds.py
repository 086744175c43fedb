"""Rounds of `eda suggest` on a table in which every candidate was measured, beside two peers.

Each round goes through the command and its files. Random choice draws without replacement, and
Optuna's TPE is asked for a whole round before it is told any of it.
"""

import argparse
import io
import json
import os
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import optuna
import pandas as pd

from eda.cli import main as eda

ROUNDS, BATCH = 6, 8


def suggested(table, seed, flags, listed=False):
    names = list(table.columns[:-1])
    with tempfile.TemporaryDirectory() as folder:
        done, space, out = (Path(folder, name) for name in ("done.csv", "space", "next.csv"))
        if listed:
            table[names].to_csv(space, index=False)
        else:
            space.write_text(json.dumps({n: sorted(set(table[n].tolist())) for n in names}))
        command = ["suggest", done, "--candidates" if listed else "--space", space, *flags]
        command += ["--maximize", "yield", "--batch", BATCH, "--seed", seed, "--out", out]
        rows = table[:0]
        for _ in range(ROUNDS):
            rows.to_csv(done, index=False)
            with redirect_stdout(io.StringIO()):
                assert eda(list(map(str, command))) == 0
            rows = pd.concat([rows, pd.read_csv(out)[names].merge(table)])
    assert len(rows.drop_duplicates(names)) == ROUNDS * BATCH
    return rows["yield"].to_numpy()


def tpe(table, seed):
    names = list(table.columns[:-1])
    yields, found = table.set_index(names)["yield"], []
    sampler = optuna.samplers.TPESampler(seed=seed, constant_liar=True)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    for _ in range(ROUNDS):
        trials = [study.ask() for _ in range(BATCH)]
        points = [
            tuple(trial.suggest_categorical(n, sorted(set(table[n].tolist()))) for n in names)
            for trial in trials
        ]
        for trial, point in zip(trials, points, strict=True):
            found.append(yields[point])
            study.tell(trial, found[-1])
    return np.array(found)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=100, help="the first")
    parser.add_argument("--runs", type=int, default=20)
    arguments = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    path = Path(os.environ["MNLEARN_REFERENCE_DATA"], "designs", "direct_arylation.csv")
    table = pd.read_csv(path).drop(columns="entry")
    methods = {
        "suggest --space": lambda seed: suggested(table, seed, []),
        "suggest --space --budget": lambda seed: suggested(table, seed, ["--budget", 48]),
        "suggest --candidates": lambda seed: suggested(table, seed, [], listed=True),
        "TPE": lambda seed: tpe(table, seed),
        "random": lambda seed: table["yield"].sample(ROUNDS * BATCH, random_state=seed).to_numpy(),
    }
    quarter = table["yield"].quantile(0.75)
    print(f"The top quarter starts at {quarter:.1f}; Optuna {optuna.__version__}")
    for name, method in methods.items():
        runs = np.array([method(arguments.seed + k) for k in range(arguments.runs)])
        late, best = runs[:, -2 * BATCH :].mean(axis=1), runs.max(axis=1)
        errors = [values.std(ddof=1) / len(runs) ** 0.5 for values in (late, best)]
        print(
            f"{name:26} last two rounds {late.mean():.1f} ± {errors[0]:.1f}"
            f", in the top quarter {(late >= quarter).sum()} of {len(runs)}"
            f"; best: mean {best.mean():.1f} ± {errors[1]:.1f}, "
            f"least {best.min():.1f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
