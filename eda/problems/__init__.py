"""Benchmark functions and instance readers. Every problem is to be maximised."""

from eda.problems.base import Problem
from eda.problems.classic import AlternatedBits, LeadingOnes, NKLandscape, OneMax, Trap
from eda.problems.hierarchical import HIFF, HierarchicalTrap
from eda.problems.names import make_problem
from eda.problems.pbo import PBO
from eda.problems.quadratic import QUBO, Ising, MaxCut, SpinGlass
from eda.problems.readers import read_problem
from eda.problems.sat import MaxSAT

__all__ = [
    "HIFF",
    "PBO",
    "QUBO",
    "AlternatedBits",
    "HierarchicalTrap",
    "Ising",
    "LeadingOnes",
    "MaxCut",
    "MaxSAT",
    "NKLandscape",
    "OneMax",
    "Problem",
    "SpinGlass",
    "Trap",
    "make_problem",
    "read_problem",
]
