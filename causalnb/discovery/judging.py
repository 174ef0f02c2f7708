"""From CRR and DDA to the final edges, with the expert's word last and a reason for each decision."""

import networkx as nx
import numpy as np
import pandas as pd

from causalnb.discovery.expert import Expert
from causalnb.discovery.group_fit import GAUSSIAN_PAIR
from causalnb.discovery.votes import Votes, asymmetry

KEPT, UNDECIDED, DROPPED = "kept", "undecided", "dropped"
DEPENDENT = 0.15
"""Residuals whose sizes correlate by more than this are not independent."""

GAUSSIAN = "the noise of both tags looks Gaussian, which hides the direction"
GAUSSIAN_BUT_KEPT = "the noise of both tags looks Gaussian, so LiNGAM itself cannot vouch for the direction"
NOT_INDEPENDENT = "the residuals are not independent: a hidden common cause or a non-linear link may mislead"
DISAGREE = "the data disagree"


def candidates(votes: Votes, expert: Expert, confidence: np.ndarray) -> pd.DataFrame:
    """Every edge that a group found or the expert named, with all that no threshold changes."""
    crr = votes.crr(expert, confidence)
    lagged = votes.crr(expert, confidence, votes.edges["lag"] > 0)
    by_time = (lagged > 0) & (lagged >= crr / 2)
    # Only votes within the same row count against an edge, so both directions of a loop can stand.
    rival = np.where(by_time, 0, np.where(by_time, crr - lagged, crr).T)
    gaussianity = pd.DataFrame(votes.non_gaussianity).median().to_numpy()

    found = votes.edges.groupby(["cause", "effect"])
    table = found[["strength", "share"]].median()
    lags = votes.edges[by_time[votes.edges["cause"], votes.edges["effect"]] & (votes.edges["lag"] > 0)]
    table["lag"] = lags.groupby(["cause", "effect"])["lag"].quantile(0.5, interpolation="lower")
    cause, effect = (table.index.get_level_values(end).to_numpy(int) for end in ("cause", "effect"))
    names = np.fromiter(votes.tags, object, len(votes.tags))
    table = table.reset_index(drop=True).assign(
        cause=pd.Series(names[cause], dtype=object),
        effect=pd.Series(names[effect], dtype=object),
        crr=crr[cause, effect],
        rival=rival[cause, effect],
        dda=asymmetry(crr, rival)[cause, effect],
        gaussian=gaussianity[cause] + gaussianity[effect] < GAUSSIAN_PAIR,
        dependent=votes.dependence[cause, effect] > DEPENDENT,
    )
    statements, seen = expert.statements(), set(zip(table["cause"], table["effect"], strict=True))
    if unseen := [pair for pair in statements if pair not in seen]:
        extra = pd.DataFrame(unseen, columns=["cause", "effect"], dtype=object)
        extra = extra.assign(crr=0.0, rival=0.0, dda=0.0, gaussian=False, dependent=False)
        table = pd.concat([table, extra], ignore_index=True)
    pairs = list(zip(table["cause"], table["effect"], strict=True))
    table["lag"] = table["lag"].fillna(0).astype(int)
    table["expert"] = pd.Series([statements.get(pair, "") for pair in pairs], dtype=object)
    table["expert_back"] = pd.Series([statements.get(pair[::-1], "") for pair in pairs], dtype=object)
    return table.sort_values(["crr", "share"], ascending=False, kind="stable", ignore_index=True)


def judged(table: pd.DataFrame, expert: Expert, least_crr: float, least_dda: float) -> pd.DataFrame:
    """The candidates with a `status` and a `note`."""
    crr, rival, dda, lag = (table[name].to_numpy() for name in ("crr", "rival", "dda", "lag"))
    said, said_back = table["expert"].to_numpy(), table["expert_back"].to_numpy()
    is_linked = (np.maximum(crr, rival) >= least_crr) & (crr > 0)
    is_open = is_linked & ((dda < least_dda) | (crr == rival))
    wins = is_linked & ~is_open & (crr > rival)
    is_required, is_barred = said == "required", (said == "forbidden") | (said == "no_influence")
    is_barred_back = (said_back == "forbidden") | (said_back == "no_influence")
    gaussian = table["gaussian"].to_numpy(bool) & (lag == 0)
    rules = [
        (is_required & wins, KEPT, "required, and the data agree"),
        (is_required & is_open, KEPT, "required; the data show the link but not its direction"),
        (is_required, KEPT, f"required, but {DISAGREE}"),
        (is_barred & wins, DROPPED, f"ruled out by the expert, but {DISAGREE}"),
        (is_barred, DROPPED, "ruled out by the expert"),
        ((said_back == "required") & (lag == 0), DROPPED, "the other direction is required"),
        (is_open & is_barred_back, KEPT, "the expert rules out the other direction"),
        (is_open & gaussian, UNDECIDED, GAUSSIAN),
        (is_open, UNDECIDED, "the groups do not settle the direction"),
        (wins & gaussian, KEPT, GAUSSIAN_BUT_KEPT),
        (wins & (lag == 0) & table["dependent"].to_numpy(bool), KEPT, NOT_INDEPENDENT),
        (wins, KEPT, ""),
        (is_linked, DROPPED, "the other direction is found more often"),
        (np.ones(len(table), bool), DROPPED, "found in too few groups"),
    ]
    first = np.argmax([holds for holds, _, _ in rules], axis=0)
    status, note = (np.array([rule[part] for rule in rules], object)[first] for part in (1, 2))
    for place, reason in _breaking_influence(table[status == KEPT], expert).items():
        status[place], note[place] = DROPPED, reason
    return table.assign(status=status, note=note)


def _breaking_influence(kept: pd.DataFrame, expert: Expert) -> dict[int, str]:
    """The least well supported edges whose removal leaves no path that the expert rules out."""
    graph, dropped = nx.DiGraph(), {}
    for edge in kept.itertuples() if expert.no_influence else ():
        # Whole numbers keep the flow algorithm exact. An edge without a capacity cannot be cut.
        support = {} if edge.expert == "required" else {"capacity": 1 + round(1e6 * (edge.crr + edge.share))}
        graph.add_edge(edge.cause, edge.effect, place=edge.Index, **support)
    for cause, effect in expert.no_influence:
        if cause in graph and effect in graph and nx.has_path(graph, cause, effect):
            _, (before, after) = nx.minimum_cut(graph, cause, effect)
            reached = nx.descendants(graph.subgraph(before), cause) | {cause}
            for a, b in list(nx.edge_boundary(graph, reached, after)):
                dropped[graph.edges[a, b]["place"]] = (
                    f"cut so that {cause} cannot reach {effect}, but {DISAGREE}"
                )
                graph.remove_edge(a, b)
    return dropped
