"""The loop around an optimiser: evaluation, stopping, checkpoints and the result."""
