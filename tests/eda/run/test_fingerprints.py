"""The digests here are those that release 0.1.0 stored. Users' records hold them too."""

import shutil
from pathlib import Path

import pytest

import eda
from eda.problems import make_problem
from eda.run.checkpoint.outline import outline


@pytest.mark.parametrize(
    ("problem", "digest"),
    [
        ("onemax:8", "0809bcdbea3b0e9d"),
        ("trap:10,shuffle", "01bab28ee7904349"),
        ("nk:10,complement", "514b3da125229900"),
        ("spin-glass:16", "5c25ad927b16a2eb"),
    ],
)
def test_a_problem_keeps_its_digest(problem, digest):
    assert outline(make_problem(problem)) == f"sha256:{digest}"


@pytest.mark.filterwarnings("ignore:this optimiser does not average")
def test_a_released_checkpoint_resumes_under_noise_where_no_value_can_be_checked(tmp_path):
    path = shutil.copy(
        Path(__file__).parents[2] / "releases/data/0.1.0/eda" / "pbil.jsonl", tmp_path
    )
    problem = make_problem("nk:30,k=3,shuffle,seed=0")
    assert eda.maximize(problem, 30, "pbil", budget=210, noisy=True, checkpoint=path).nfev == 210
