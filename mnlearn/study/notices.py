"""The warnings of a run, which its report repeats."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collected_notices() -> Iterator[list[str]]:
    """Gather the block's warnings about the study, each once, and pass them on if it succeeds."""
    notices: list[str] = []
    categories: list[type[Warning]] = []

    def keep(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        of_a_library = issubclass(category, DeprecationWarning | FutureWarning)
        if not of_a_library and str(message) not in notices:
            notices.append(str(message))
            categories.append(category)

    with warnings.catch_warnings(action="always", category=UserWarning):
        warnings.showwarning = keep
        yield notices
    for notice, category in zip(notices, categories, strict=True):
        warnings.warn(notice, category, stacklevel=3)
