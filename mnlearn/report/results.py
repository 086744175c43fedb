"""The figures of each kind of result, as the commands write them."""

from typing import Any

from matplotlib.figure import Figure

from mnlearn.analysis.community import CommunityStability
from mnlearn.analysis.comparison import Comparison
from mnlearn.analysis.model_check import ModelCheck
from mnlearn.analysis.sample_size import Power
from mnlearn.analysis.stability import Bootstrap, CaseDropping
from mnlearn.report import differences, intervals
from mnlearn.report.communities import plot_community_stability
from mnlearn.report.model_check import plot_model_check
from mnlearn.report.power import plot_power


def plot_analysis(result: Any, measure: str = "strength", **network: Any) -> dict[str, Figure]:
    """Return the figures of a result of `mnlearn.analysis`, by the names that the commands use.

    `measure` is the centrality whose differences are drawn. For a comparison, other keywords go to
    `plot_network`.
    """
    match result:
        case Bootstrap():
            return {
                "edge_stability": intervals.plot_edge_intervals(result),
                "node_stability": intervals.plot_node_intervals(result),
                "bridge_stability": intervals.plot_bridge_intervals(result),
                "edge_difference_tests": intervals.plot_difference_tests(result),
                "node_difference_tests": intervals.plot_difference_tests(result, measure),
            }
        case CaseDropping():
            return {"case_dropping": intervals.plot_case_dropping(result)}
        case CommunityStability():
            return {"community_stability": plot_community_stability(result)}
        case Comparison():
            return {
                "networks": differences.plot_networks(result, **network),
                "edge_differences": differences.plot_edge_differences(result),
                "node_differences": differences.plot_node_differences(result, measure),
            }
        case ModelCheck():
            return {"model_check": plot_model_check(result)}
        case Power():
            return {"power": plot_power(result)}
    raise ValueError(
        "plot_analysis takes the result of bootstrap or of its communities, or of case_dropping, "
        f"compare, check_model or power, not a {type(result).__name__}"
    )
