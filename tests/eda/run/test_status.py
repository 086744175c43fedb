"""What a run says while the user waits."""

import io
import logging
import sys
import threading

import eda
from eda.run import status


def test_a_terminal_shows_the_line_before_the_first_value_and_names_the_last_work(monkeypatch):
    shown = threading.Event()

    class Terminal(io.StringIO):
        def isatty(self):
            return True

        def write(self, text):
            if "0/3" in text or "Weighing" in text:
                shown.set()
            return super().write(text)

    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(status, "PATIENCE", 0)
    result = eda.maximize(lambda x: shown.wait(20), 8, budget=3)
    assert result.fun == 1
    assert "Weighing" not in terminal.getvalue()

    shown.clear()
    monkeypatch.setattr(eda.Auto, "r2", property(lambda _: shown.wait(20)))
    assert result.r2


def test_elsewhere_the_work_is_only_logged(capsys, caplog):
    with caplog.at_level(logging.DEBUG, "mnlearn.activity"):
        eda.maximize(sum, 8, budget=3)
    assert "Evaluating..." in caplog.messages
    assert not capsys.readouterr().err
