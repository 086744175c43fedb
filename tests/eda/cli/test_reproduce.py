import pandas as pd
import pytest

import eda
from eda.cli import main
from eda.experiments import paper


@pytest.mark.parametrize(("figure", "population"), [(3, 19_960), (4, 33_150)])
def test_every_setting_of_a_caption_makes_an_optimiser(figure, population):
    panels = paper.caption_settings(figure)
    assert panels["Ising Spin Glass"]["DEUM-ℓ1"][1]["population"] == population
    for name, options in (entry for panel in panels.values() for entry in panel.values()):
        optimizer = eda.make_optimizer(name, paper.SIZES[figure], options)
        assert len(optimizer.ask()) == options["population"]


def test_the_command_draws_a_figure_and_adds_to_earlier_runs(tmp_path, monkeypatch, capsys):
    panels = {
        problem: {label: entry for label, entry in panel.items() if entry[1]["population"] < 400}
        for problem, panel in paper.caption_settings(3).items()
    }
    monkeypatch.setattr(paper, "caption_settings", lambda figure: panels)
    command, runs = ["reproduce", "--figure", "3", "--out", str(tmp_path), "--runs"], []
    for count in "1", "2":
        assert main([*command, count]) == 0
        runs.append(pd.read_csv(tmp_path / "runs.csv"))
    assert runs[1].query("seed == 0")["seconds"].tolist() == runs[0]["seconds"].tolist()
    solved = pd.read_csv(tmp_path / "summary.csv").set_index(["problem", "algorithm"])["solved"]
    assert solved["Ising Spin Glass"].to_dict() == {"PBIL": 0, "IsDEUM": 2}
    assert (tmp_path / "figure3.png").read_bytes().startswith(b"\x89PNG")
    assert "IsDEUM" in capsys.readouterr().out


def test_a_bad_number_of_runs_is_refused(tmp_path, capsys):
    assert main(["reproduce", "--runs", "0", "--out", str(tmp_path)]) == 2
    assert "--runs must be a positive integer" in capsys.readouterr().err
