"""The causal order by DirectLiNGAM (Shimizu et al. 2011), with Hyvärinen and Smith's (2013) score."""

import numpy as np

from causalnb.core.kernels import kernel
from causalnb.core.progress import check_stop
from causalnb.discovery.entropy import add_scaled, negentropies, negentropy

LEAST_VARIANCE = 1e-10
"""Below this share of its variance, what is left of a float32 signal is rounding."""
WIDE = 50
"""With more tags, pairs correlated by under three standard errors are not scored: they show no direction."""


def direct_order(signals: np.ndarray, correlation: np.ndarray) -> np.ndarray:
    """The rows of `signals` (float32, standardised; used up here) from causes to effects."""
    covariance, own = correlation.copy(), negentropies(signals)
    waiting = np.ones(len(signals), bool)
    order = np.empty(len(signals), int)
    negligible = 9 / signals.shape[1] if len(signals) > WIDE else -1.0
    for place in range(len(order)):
        check_stop()
        order[place] = _take_first(signals, covariance, own, waiting, negligible)
    return order


@kernel
def _take_first(
    signals: np.ndarray, covariance: np.ndarray, own: np.ndarray, waiting: np.ndarray, negligible: float
) -> int:
    """Find the waiting tag that looks least like an effect of the others, and regress it out of them.

    A tag's penalty only grows as its pairs are scored. So it is enough to keep scoring whichever tag leads:
    once the leader has no pair left, it has won (the idea of ParaLiNGAM).
    """
    tags = len(signals)
    penalty = np.zeros(tags)
    residual = np.full((tags, tags), -1.0)  # the negentropy of [i] regressed on [j]; negative until scored
    while True:
        leader = rival = -1
        for tag in range(tags):
            if waiting[tag] and (leader < 0 or penalty[tag] < penalty[leader]):
                leader = tag
        # A strongly related tag is the likeliest to knock the leader out.
        closest = negligible * covariance[leader, leader]
        for tag in range(tags):
            if waiting[tag] and tag != leader and residual[leader, tag] < 0:
                closeness = covariance[leader, tag] ** 2 / covariance[tag, tag]
                if closeness > closest:
                    rival, closest = tag, closeness
        if rival < 0:
            break
        residual[leader, rival] = _residual_negentropy(signals, covariance, leader, rival)
        residual[rival, leader] = _residual_negentropy(signals, covariance, rival, leader)
        lead = own[leader] + residual[rival, leader] - own[rival] - residual[leader, rival]
        penalty[leader if lead < 0 else rival] += lead**2

    waiting[leader] = False
    for tag in range(tags):
        if waiting[tag]:
            slope = covariance[tag, leader] / covariance[leader, leader]
            add_scaled(signals[tag], -slope, signals[leader])
            if residual[tag, leader] >= 0:
                own[tag] = residual[tag, leader]
            for other in range(tags):
                if waiting[other]:
                    covariance[tag, other] -= slope * covariance[leader, other]
            covariance[tag, tag] = max(covariance[tag, tag], LEAST_VARIANCE)
    return leader


@kernel
def _residual_negentropy(signals: np.ndarray, covariance: np.ndarray, effect: int, cause: int) -> float:
    slope = covariance[effect, cause] / covariance[cause, cause]
    spread = np.sqrt(max(covariance[effect, effect] - slope * covariance[effect, cause], LEAST_VARIANCE))
    return negentropy(signals[effect], 1 / spread, signals[cause], -slope / spread)
