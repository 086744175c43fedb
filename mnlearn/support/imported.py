"""Where pickles of release 0.1.0 look for `Imported`."""

from mnlearn.common.imported import Imported

__all__ = ["Imported"]
