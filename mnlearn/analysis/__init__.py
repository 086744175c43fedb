"""Which edges and nodes to trust: bootstrap, case dropping, centrality and group comparison."""

from mnlearn.analysis.comparison import compare
from mnlearn.analysis.nodes import centrality
from mnlearn.analysis.stability import bootstrap, case_dropping

__all__ = ["bootstrap", "case_dropping", "centrality", "compare"]
