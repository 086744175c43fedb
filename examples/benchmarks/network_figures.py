"""Draw the same networks with mnlearn and with R's qgraph, and measure both layouts.

    python examples/benchmarks/network_figures.py DIR [NETWORK ...]

Needs the reference data, and Rscript with qgraph. DIR gets NAME.png and NAME.qgraph.png, both 7
inches wide, and keeps the fits for the next run.
"""

import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from _common import reference_folder
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr
from sklearn.metrics import silhouette_score

import mnlearn
from mnlearn import analysis
from mnlearn.benchmark.families import make_model
from mnlearn.common.figures import save_figure
from mnlearn.learners.base import as_model
from mnlearn.report.drawing import plan
from mnlearn.report.network import network_figure

DESIGNED_ON = ["wenchuan", "epi", "senate109"]
OTHERS = [
    "adhd",
    "house_votes84",
    "tcga_laml",
    "jester",
    "hiv_p7",
    "torus",
    "nltcs_train",
    "spikes50",
]
QGRAPH = """
stem <- commandArgs(TRUE)[1]
nodes <- read.csv(paste0(stem, ".nodes.csv"), colClasses = c(name = "character"))
weights <- as.matrix(read.csv(paste0(stem, ".weights.csv"), header = FALSE))
png(paste0(stem, ".qgraph.png"), width = 7, height = 6, units = "in", res = 300)
drawn <- qgraph::qgraph(weights, layout = "spring", theme = "colorblind", labels = nodes$name,
    groups = if (!all(is.na(nodes$group))) factor(nodes$group), pie = nodes$ring, legend.cex = 0.4)
write.csv(drawn$layout, paste0(stem, ".qgraph.csv"), row.names = FALSE)
"""


def table_of(name):
    if name == "torus":
        return make_model("torus", 64, coupling=0.4, signs="mixed", seed=0).sample(2000, seed=0)
    (path,) = (reference_folder() / "tables").glob(f"{name}.*")
    if path.suffix == ".npz":
        return np.load(path)["samples" if name == "spikes50" else "train"][:5000]
    options = {"wenchuan": {"binarize": 2}, "adhd": {"drop": "group"}}.get(name, {})
    return mnlearn.read_table(path, **options)


def groups_of(name, names):
    """Return the groups that are known without the data: scales, parties, symptom clusters."""
    if name == "epi":
        table = pd.read_csv(reference_folder() / "tables/epi_groups.csv", index_col="name")
        return table["group"][list(names)].tolist()
    if name == "senate109":
        return [{"R": "Republican", "D": "Democrat"}.get(k[-1], "Independent") for k in names]
    return {
        "wenchuan": ["intrusion"] * 5 + ["avoidance"] * 7 + ["arousal"] * 5,
        "adhd": ["inattention"] * 9 + ["hyperactivity"] * 9,
    }.get(name)


def fitted(name, stem):
    """Return the model and its nodes' names, groups and predictability; run qgraph on them."""
    if not Path(f"{stem}.qgraph.csv").exists():
        with warnings.catch_warnings(action="ignore", category=mnlearn.DataWarning):
            table = table_of(name)
            model = as_model(mnlearn.BayesianIsing().fit(table))
            rings = analysis.centrality(model, table)["predictability"].fillna(0).clip(0)
        model.save(f"{stem}.json")
        nodes = {"name": model.names, "group": groups_of(name, model.names), "ring": rings.values}
        pd.DataFrame(nodes).to_csv(f"{stem}.nodes.csv", index=False)
        np.savetxt(f"{stem}.weights.csv", model.couplings, delimiter=",")
        subprocess.run(["Rscript", "-e", QGRAPH, stem], check=True, capture_output=True)
    return mnlearn.IsingModel.load(f"{stem}.json"), pd.read_csv(f"{stem}.nodes.csv")


def measure(points, couplings, groups):
    """Score straight edges between equal discs that cover an eighth of the layout's square."""
    n = len(points)
    points = points / np.ptp(points, axis=0).max()
    radius = np.sqrt(1 / 8 / np.pi / n)
    i, j = np.nonzero(np.triu(couplings))
    order = np.argsort(-abs(couplings[i, j]))
    i, j = i[order], j[order]
    z = points @ [1, 1j]
    # Each node's place along and across each edge, in lengths of that edge.
    seen = (z - z[i, None]) / (z[j] - z[i])[:, None]
    lengths = abs(z[j] - z[i])
    parted = seen.imag[:, i] * seen.imag[:, j] < -1e-12
    crossing = np.triu(parted & parted.T)
    behind = abs(seen - seen.real.clip(0, 1)) * lengths[:, None] < radius
    behind[np.arange(len(i)), i] = behind[np.arange(len(i)), j] = False
    strong = slice(2 * n)
    known = groups is not None and pd.Series(groups).duplicated(keep=False).to_numpy()
    return {
        "weight~length": spearmanr(abs(couplings[i, j]), lengths).statistic,
        "strong crossings": crossing[strong, strong].sum(),
        "all crossings": crossing.sum(),
        "strong behind": behind[strong].sum(),
        "all behind": behind.sum(),
        "overlaps": (pdist(points) < 2 * radius).sum(),
        "groups": silhouette_score(points[known], np.array(groups)[known]) if groups else np.nan,
    }


def main(folder, names):
    folder.mkdir(parents=True, exist_ok=True)
    rows = {}
    for name in names:
        model, nodes = fitted(name, folder / name)
        groups = nodes["group"].tolist() if nodes["group"].notna().any() else None
        start = time.process_time()
        drawing = plan(model, groups, rings=nodes["ring"].to_numpy())
        seconds = time.process_time() - start
        save_figure(network_figure(drawing), folder / name, ["png"])
        theirs = pd.read_csv(folder / f"{name}.qgraph.csv").to_numpy()
        label = f"{name} ({model.n}, {drawing.edge_count})"
        rows[label, "mnlearn"] = measure(drawing.centres, model.couplings, groups) | {"s": seconds}
        rows[label, "qgraph"] = measure(theirs, model.couplings, groups)
    print(pd.DataFrame.from_dict(rows, orient="index").round(2).to_string(na_rep=""))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or DESIGNED_ON + OTHERS)
