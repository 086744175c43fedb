import json
import subprocess
import sys

OBJECTIVE = """
import importlib.util
import scipy.stats
from scipy import stats
from scipy.stats.distributions import norm

assert importlib.util.find_spec("scipy.stats").origin == stats.__file__
assert "binom" in dir(stats)

def score(x):
    return norm.cdf(0) + scipy.stats.binom.mean(x.sum() + 1, 0.5)
"""


def test_an_objective_gets_the_real_scipy_stats_under_the_command(tmp_path):
    (tmp_path / "model.py").write_text(OBJECTIVE)
    command = [sys.executable, "-m", "eda", "run", "--function", f"{tmp_path / 'model.py'}:score"]
    options = ["-n", "3", "--algorithm", "pbil", "--budget", "100", "--seed", "0", "--json"]
    done = subprocess.run([*command, *options], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["fun"] == 2.5
