"""The tables and figures of each kind of result, as the commands write them."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from mnlearn.analysis.community import BRIDGE_MEASURES, CommunityStability
from mnlearn.analysis.comparison import Comparison
from mnlearn.analysis.node_measures import MEASURES
from mnlearn.analysis.sample_size import Power
from mnlearn.analysis.stability import Bootstrap, CaseDropping
from mnlearn.model.check import ModelCheck
from mnlearn.report import differences, intervals
from mnlearn.report.communities import plot_community_stability
from mnlearn.report.model_check import plot_model_check
from mnlearn.report.power import plot_power

Analysis = Bootstrap | CaseDropping | CommunityStability | Comparison | Power


def tabulate(result: Analysis) -> dict[str, pd.DataFrame]:
    """Return the tables of a result of `mnlearn.analysis`, by the names of their files."""
    match result:
        case Bootstrap():
            tests = {name: result.differences(name) for name in (*MEASURES, *BRIDGE_MEASURES)}
            return {
                "edge_stability": result.edges,
                "node_stability": result.nodes,
                "bridge_stability": result.bridges,
                "edge_difference_tests": result.differences(),
                "node_difference_tests": pd.concat(tests, names=["measure"]).reset_index("measure"),
            }
        case CaseDropping():
            table = result.coefficients.reset_index()
            bridging = table["measure"].isin(BRIDGE_MEASURES)
            return {"case_dropping": table[~bridging], "bridge_case_dropping": table[bridging]}
        case CommunityStability():
            return {
                "community_stability": result.nodes,
                "community_overlap": result.communities,
                "community_counts": result.counts.reset_index(),
            }
        case Comparison():
            return {
                "comparison": result.overall.reset_index(),
                "pairwise_comparison": result.pairwise,
                "edge_differences": result.edges,
                "node_differences": result.nodes,
                **({"difference_intervals": result.intervals} if len(result.intervals) else {}),
            }
        case Power():
            return {"power": result.summary, "power_studies": result.studies}


def plot_analysis(
    result: Analysis | ModelCheck, measure: str = "strength", **network: Any
) -> dict[str, Figure]:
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
