"""Weak edges that only echo stronger ones.

A sensor's noise or an unmeasured ambient temperature leaves part of a tag's state hidden. Its neighbours
then hint at that state, so each seems to drive it a little, however many rows there are.
"""

import numpy as np

STRONGEST_ECHO = 0.05
"""An edge that explains more than this share is never taken for an echo."""
TIMES_WEAKER = 4.0
LONGEST_PATH = 3


def are_echoes(edges: np.ndarray, tags: int) -> np.ndarray:
    """Per edge: do far stronger edges already tie its two tags, by a chain or through a common cause?

    An edge that closes a negative feedback loop is control, not an echo, which would confirm what it hears.
    """
    share, sign = np.zeros((tags, tags)), np.zeros((tags, tags))
    share[edges["cause"], edges["effect"]] = edges["share"]
    sign[edges["cause"], edges["effect"]] = np.sign(edges["strength"])
    verdicts = np.zeros(len(edges), bool)
    for place in np.flatnonzero(edges["share"] < STRONGEST_ECHO):
        cause, effect = edges["cause"][place], edges["effect"][place]
        strong = np.where(share >= TIMES_WEAKER * share[cause, effect], sign, 0)
        above_cause, above_effect = _ancestors(strong, cause), _ancestors(strong, effect)
        is_tied = any(
            steps + above_effect[tag][0] <= LONGEST_PATH
            for tag, (steps, _) in above_cause.items()
            if tag in above_effect
        )
        is_control = effect in above_cause and above_cause[effect][1] * sign[cause, effect] < 0
        verdicts[place] = is_tied and not is_control
    return verdicts


def _ancestors(signs: np.ndarray, tag: int) -> dict[int, tuple[int, float]]:
    """The tag and those that drive it, each with the steps and the sign of its shortest path."""
    found, latest = {tag: (0, 1.0)}, [tag]
    for steps in range(1, LONGEST_PATH + 1):
        new = {
            parent: (steps, signs[parent, child] * found[child][1])
            for child in latest
            for parent in np.flatnonzero(signs[:, child]).tolist()
            if parent not in found
        }
        found, latest = found | new, list(new)
    return found
