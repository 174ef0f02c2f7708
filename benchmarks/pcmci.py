"""tigramite's PCMCI+, the peer of the time-aware model."""

from tigramite import data_processing
from tigramite.independence_tests.parcorr import ParCorr
from tigramite.pcmci import PCMCI


def pcmci_plus(data, max_lag=3, alpha=0.01):
    """Its directed edges, and its links with direction aside."""
    search = PCMCI(data_processing.DataFrame(data.to_numpy()), cond_ind_test=ParCorr(), verbosity=0)
    marks = search.run_pcmciplus(tau_max=max_lag, pc_alpha=alpha)["graph"]
    pairs = [(a, b) for a in range(data.shape[1]) for b in range(data.shape[1]) if a != b]
    directed = {(data.columns[a], data.columns[b]) for a, b in pairs if (marks[a, b] == "-->").any()}
    return directed, {(data.columns[a], data.columns[b]) for a, b in pairs if (marks[a, b] != "").any()}
