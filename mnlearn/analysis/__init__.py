"""What to trust in a network: resampling, centrality, communities, comparison, checks and power."""

from mnlearn.analysis.bootstrapping import bootstrap
from mnlearn.analysis.community import bridges, communities
from mnlearn.analysis.comparison import compare
from mnlearn.analysis.dropping import case_dropping
from mnlearn.analysis.model_check import check_model
from mnlearn.analysis.node_measures import centrality
from mnlearn.analysis.sample_size import power

__all__ = [
    "bootstrap",
    "bridges",
    "case_dropping",
    "centrality",
    "check_model",
    "communities",
    "compare",
    "power",
]
