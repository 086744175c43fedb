"""What the library is doing, for a command to tell a user who has been kept waiting."""

import logging

COMPILING = "Compiling, for the first run only"

logger = logging.getLogger("mnlearn.activity")  # steps at INFO, and `doing` at DEBUG


def doing(text: str, so_far: str = "") -> None:
    """Log work that may take a while: when it begins, and later how far it has come."""
    logger.debug(f"{text}: {so_far}" if so_far else f"{text}...", extra={"work": text})
