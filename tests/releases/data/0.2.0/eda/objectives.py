import numpy as np

SPACE = {
    "metal": ["steel", "tin", "lead"],
    "layers": range(1, 40),
    "heated": [False, True],
    "rate": [0.1, 0.2, 0.5, 1.0, 2.0],
}


def chain(x):
    return float(np.abs(np.diff(x)).sum() + x[0] / 2)


def fragile(x):
    return float("nan") if x[1] and x[2] and x[3] else chain(x)


def cost(x):
    return abs(x["layers"] - 17) + (x["metal"] != "tin") + x["rate"] * (1 + x["heated"])


def fragile_cost(x):
    return float("nan") if x["layers"] % 5 == 0 else cost(x)


def trial_cost(trial):
    metal = trial.suggest_categorical("metal", ["steel", "tin", "lead"])
    return abs(trial.suggest_int("layers", 1, 39) - 17) + (metal != "tin")
