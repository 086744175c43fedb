"""Arguments that commands of both programs take."""

from mnlearn.common.cli.arguments import add_workers, count, settings

__all__ = ["add_workers", "count", "settings"]
