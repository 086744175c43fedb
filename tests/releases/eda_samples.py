"""Write the samples in data/VERSION/eda. Run it with that release, and VERSION as its argument."""

import io
import json
import os
import pickle
import subprocess
import sys
import tarfile
from pathlib import Path

import networkx as nx
import numpy as np
from scipy.optimize import LinearConstraint

import eda
import mnlearn
from eda import problems
from eda.algorithms.names import ALGORITHMS

HERE, VERSION = Path(__file__).resolve().parent / "data", sys.argv[1]
sys.path.insert(0, str(HERE / "0.2.0" / "eda"))
from objectives import SPACE, chain, cost, fragile, fragile_cost, trial_cost  # noqa: E402

os.chdir(HERE / VERSION / "eda")
SECOND = VERSION == "0.2.0"
archive = tarfile.open("pickles.tar.xz", "w:xz")  # noqa: SIM115


def keep(name, thing, /, **reported):
    text = json.dumps(reported, default=lambda array: array.tolist())
    for suffix, content in ("pickle", pickle.dumps(thing)), ("json", text.encode()):
        member = tarfile.TarInfo(f"{name}.{suffix}")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))


def keep_optimizer(label, name, n=16, options=None, f=chain, count=70, pending=0, **more):
    optimizer, told, values = eda.make_optimizer(name, n, options, seed=3, **more), [], []
    while len(told) < count:
        X = optimizer.ask(count - len(told))
        scores = np.nan_to_num([f(x) for x in X], nan=-np.inf).tolist()
        optimizer.tell(X, scores)
        told, values = told + list(X), values + scores
    waiting = optimizer.ask(pending, ahead=True) if pending else []
    keep(
        f"optimizers/{label}",
        optimizer,
        algorithm=name,
        told=told,
        values=values,
        pending=waiting,
        best_x=optimizer.best_x,
        best_value=optimizer.best_value,
        nfev=optimizer.nfev,
    )


def keep_result(label, result):
    table = result.evaluations.to_dict("list") if SECOND else None
    keep(
        f"results/{label}",
        result,
        result=result.to_dict(),
        history=result.history,
        evaluations=table,
        told=result.optimizer.nfev,
        best_value=result.optimizer.best_value,
    )


def keep_problem(label, problem):
    X = np.random.default_rng(0).integers(2, size=(4, problem.n))
    keep(
        f"problems/{label}",
        problem,
        points=X,
        values=problem(X),
        name=problem.name,
        optimum=problem.optimum,
        edges=problem.graph.number_of_edges(),
        constraints=len(getattr(problem, "constraints", [])),
    )


def run(command):
    subprocess.run([sys.executable, "-m", "eda", *command.split()], check=True)


for name in ALGORITHMS:
    sized = name[-4:] in ("umda", "pbil", "m-l1", "chi2", "jemp", "boa", "hboa", "ecga")
    keep_optimizer(name, name, options={"population": 40} if sized else {})
keep_optimizer("auto-long", "auto", 30, count=900)
keep_optimizer("auto-noisy", "auto", options={"noisy": True})
keep_optimizer("auto-failures", "auto", f=fragile)
keep_optimizer("deum-options", "deum-ce", options={"significance": 2.0, "population": 60})
keep_optimizer("deum-graph", "deum-l1", options={"structure": nx.path_graph(16)})
keep_optimizer(
    "deum-learner", "deum-l1", options={"structure": mnlearn.ELasso(), "population": 100}
)
keep_optimizer("fda-factors", "fda", options={"factors": [(i, i + 1) for i in range(15)]})
keep_optimizer(
    "boa-options", "boa", options={"population": 50, "prior_edges": [(0, 1)], "max_parents": 2}
)
keep_optimizer("pbil-options", "pbil", options={"population": 30, "learning_rate": 0.2})

glass = problems.make_problem("spin-glass:16")
keep_result("bits", eda.maximize(glass, 16, budget=400, seed=0))
keep_result(
    "terms", eda.maximize(glass, 16, "deum-l1", {"structure": glass.graph}, budget=600, seed=0)
)
keep_result("minimised", eda.minimize(chain, 16, "gomea", budget=100, seed=0))
keep_result("failures", eda.minimize(fragile, 16, "umda", budget=90, seed=0, on_error="infeasible"))
keep_result("fixed", eda.maximize(chain, 16, budget=60, seed=0, fixed={0: 1, 5: 0}))
keep_result("started", eda.maximize(chain, 16, budget=40, seed=0, x0=[[1] * 16], y0=[0.5]))
keep("program", eda.Program(["echo", "2.5"], timeout=30))

names = [
    "onemax:8",
    "leading-ones:8",
    "alternated-bits:8",
    "trap:10,shuffle,complement",
    "htrap:9",
    "hiff:8",
    "nk:10,k=2",
    "spin-glass:9",
]
if SECOND:
    names += [
        f"{name}:10"
        for name in (
            "labs",
            "sk",
            "max-sat",
            "contamination",
            "pest",
            "regression",
            "facility",
            "set-cover",
            "max-cover",
        )
    ]
    names += ["knapsack:10,shuffle", "sensors:12,k=3", "sparsification:24"]
    keep_problem("negated", problems.make_problem("nk:10,k=2", goal="minimize"))
for name in names:
    try:
        keep_problem(name.partition(":")[0], problems.make_problem(name))
    except ValueError as error:
        print(name, error)
couplings = np.diag([0.5, -1.0, 0.25], 1)
keep_problem("ising", problems.Ising(mnlearn.IsingModel(couplings + couplings.T, np.arange(4) / 4)))
keep_problem("qubo", problems.QUBO(np.arange(16.0).reshape(4, 4) - 7))
keep_problem("maxcut", problems.MaxCut(nx.petersen_graph()))
keep_problem("maxsat", problems.MaxSAT(4, [[1, -2], [2, 3, -4], [-1, 4]]))
keep_problem("custom", problems.Custom(sum, 6, optimum=6))

if SECOND:
    import optuna
    import subclasses
    from sklearn.datasets import load_iris
    from sklearn.naive_bayes import GaussianNB
    from sklearn.pipeline import make_pipeline

    few = LinearConstraint(np.ones(16), 2, 6)
    for name in ("auto", "trust-region", "gomea", "umda"):
        keep_optimizer(f"{name}-named", name, SPACE, f=cost, count=40, pending=3)
        keep_optimizer(f"{name}-constrained", name, count=40, constraints=[few, any])
    keep_optimizer("auto-pending", "auto", options={"parallel": 4}, count=40, pending=4)
    keep_result(
        "named", eda.minimize(fragile_cost, SPACE, budget=40, seed=0, on_error="infeasible")
    )
    keep_result(
        "named-fixed", eda.minimize(cost, SPACE, "gomea", budget=40, seed=0, fixed={"metal": "tin"})
    )
    keep_result(
        "constrained", eda.maximize(chain, 16, budget=40, seed=0, constraints=few, fixed={1: 1})
    )
    keep_result("noisy", eda.maximize(chain, 16, budget=80, seed=0, noisy=True))

    mine = {
        "mutation": subclasses.Mutation(16, seed=0),
        "frequencies": subclasses.Frequencies(16, seed=0),
        "labelled": subclasses.Labelled(16, "first", seed=0),
        "lambda": eda.make_optimizer("umda", 16, seed=0, constraints=lambda x: x[0] != x[1]),
    }
    for optimizer in mine.values():
        eda.maximize(chain, 16, optimizer, budget=80)
    states = {name: vars(optimizer) for name, optimizer in mine.items()}
    names = "nfev", "best_value", "parent", "lessons", "p", "label"
    plain = {name: {key: of[key] for key in names if key in of} for name, of in states.items()}
    Path("own.pickle").write_bytes(pickle.dumps((mine, plain, eda.UMDA)))

    X, y = load_iris(return_X_y=True)
    selector = eda.FeatureSelector(GaussianNB(), max_features=2, random_state=0)
    pipeline = make_pipeline(selector, GaussianNB()).fit(X, y)
    keep(
        "pipeline",
        pipeline,
        support=selector.support_,
        best_score=selector.best_score_,
        score=pipeline.score(X, y),
    )
    study = optuna.create_study(sampler=eda.OptunaSampler(seed=0), study_name="layers")
    study.optimize(trial_cost, n_trials=12)
    keep("study", study, params=[trial.params for trial in study.trials])

    for name in ("auto", "trust-region", "gomea", "pbil"):
        eda.maximize(
            problems.make_problem("nk:30,k=3,shuffle,seed=0"),
            30,
            name,
            budget=60,
            seed=0,
            checkpoint=f"problem-{name}.jsonl",
        )
    for name in ("auto", "umda"):
        settings = {"budget": 40, "seed": 0, "on_error": "infeasible"}
        eda.maximize(fragile, 16, name, checkpoint=f"bits-{name}.jsonl", **settings)
        eda.minimize(fragile_cost, SPACE, name, checkpoint=f"named-{name}.jsonl", **settings)
    eda.maximize(
        chain,
        16,
        budget=40,
        seed=0,
        constraints=few,
        fixed={1: 1},
        checkpoint="constrained-auto.jsonl",
    )
    run("run nk:12,k=2 --algorithm pbil --budget 40 --seed 0 --out run")
run(
    "benchmark --algorithms umda gomea --problems onemax:8 trap:10 "
    "--seeds 2 --budget 200 --out benchmark"
)
archive.close()
