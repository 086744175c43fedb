"""From a file to the edges that can be trusted, and a comparison of two groups."""

from pathlib import Path

import mnlearn
from mnlearn import analysis

FILE = Path(__file__).parents[1] / "datasets" / "house_votes84.csv"
RESAMPLES = 19  # enough to show the calls; use 1,000 for a paper

votes = mnlearn.read_table(FILE, columns=["party", "*aid*", "mx-missile", "crime"])
print("became 0 and 1:", votes.attrs["coding"])

edges = analysis.bootstrap(votes, resamples=RESAMPLES).edges
print(edges.query("inclusion >= 0.9").round(2).to_string(index=False))

party = votes.pop("party")
comparison = analysis.compare(
    votes[party == 0], votes[party == 1], permutations=RESAMPLES, adjust_prevalence=True
)
print(comparison.overall.round(2))
