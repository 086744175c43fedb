"""The DEUM family: a graph, a Markov fitness model on it, and a cooled Gibbs sampler."""

from eda.algorithms.deum.algorithm import DEUM

__all__ = ["DEUM"]
