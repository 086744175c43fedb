"""What a run tells whoever waits for it."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from mnlearn.common import activity
from mnlearn.common.jit import on_first_compilation
from mnlearn.common.parallel import progress

PATIENCE = 1.5  # seconds, after which a terminal shows the line although no evaluation has ended


class Status:
    """The count of evaluations, the best value, and any other work that holds the run up."""

    def __init__(self, budget: int | None) -> None:
        self._bar, self._busy = progress(total=budget, label="evaluations"), False

    @contextmanager
    def shown(self) -> Iterator["Status"]:
        """Show it for the length of the block."""
        timer = threading.Timer(PATIENCE, self._reveal)
        with self._bar, on_first_compilation(lambda: self.doing(activity.COMPILING)):
            activity.doing("Evaluating")
            if not self._bar.disable and getattr(sys.stderr, "isatty", bool)():
                timer.start()
            try:
                yield self
            finally:
                timer.cancel()
                if timer.is_alive():
                    timer.join()

    def count(self) -> None:
        """Add an evaluation."""
        if self._busy:
            self._busy = False
            self._bar.set_description_str("evaluations", refresh=False)
        self._bar.update()

    def best(self, value: float) -> None:
        """Take a new best value."""
        self._bar.set_postfix_str(f"best {value:.8g}", refresh=False)

    def doing(self, work: str) -> None:
        """Name the work in hand, until the next evaluation."""
        activity.doing(work)
        self._busy = True
        self._bar.set_description_str(work, refresh=not getattr(self._bar, "delay", True))

    def _reveal(self) -> None:
        self._bar.delay = 0
        self._bar.refresh()
