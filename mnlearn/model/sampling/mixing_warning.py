"""The warning that chains did not mix. It stands apart because its base class is slow to import."""

from sklearn.exceptions import ConvergenceWarning


class MixingWarning(ConvergenceWarning):
    """Markov chains did not mix, so their rows may not follow the model."""
