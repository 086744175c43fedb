"""Learn a graph from a data set with mnlearn, and give it to DEUM as its structure.

The objective asks which votes a member of the 1984 House is most likely to cast. DEUM sees only
its values and the graph, and so needs a few hundred evaluations in place of all 131,072.
"""

from pathlib import Path

import eda
import mnlearn

table = mnlearn.read_table(Path(__file__).parents[1] / "datasets" / "house_votes84.csv")
fit = mnlearn.StepwiseIsing().fit(table)
model, n = fit.model_, table.shape[1]


def plausibility(x):
    """The log-probability of a row, up to a constant."""
    spins = 2 * x - 1
    return spins @ model.couplings @ spins / 2 + spins @ model.fields


# The graph's nodes are the column names; bit i stands for the i-th of them.
optimizer = eda.DEUM(n, structure=fit.graph_, seed=0)
result = eda.maximize(plausibility, n, optimizer, budget=optimizer.population + 50)

print(f"{fit.graph_.number_of_edges()} edges; best of {result.nfev} evaluations: {result.fun:.2f}")
print("columns at 1:", ", ".join(table.columns[result.x == 1]))
