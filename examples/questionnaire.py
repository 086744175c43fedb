"""The network of a survey's ordered, continuous and binary answers, as they stand in the file."""

from pathlib import Path

import mnlearn

FILE = Path(__file__).parents[1] / "datasets" / "anes96.csv"

survey = mnlearn.read_table(FILE, columns=["selfLR", "PID", "vote", "age", "TVnews"])
print("the greatest age of each level:", survey.attrs["coding"]["age"])

fit = mnlearn.BayesianIsing().fit(survey)
print(fit.pairs_.query("evidence == 'present'").round(2).to_string(index=False))

for party, answer in {"strong Democrat": 0, "strong Republican": 6}.items():
    chance = fit.model_.marginals({"PID": answer}).loc["vote", 1]
    print(f"a {party} expects to vote for Dole with probability {chance:.2f}")
