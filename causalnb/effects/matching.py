"""Matching on the propensity score, and the difference that remains between the matched groups.

Groups are laid out as in `propensity`.
"""

import numpy as np

from causalnb.core.kernels import kernel
from causalnb.effects.algebra import add_combination, dot, factorise, products, solve, sums

CALIPER = 0.2
"""The widest distance within a match, in standard deviations of the logit."""
TIE = 0.1
"""Logits are rounded to this many standard deviations. Equal ones are ties, so nothing has to be sorted."""
GRADES = 256
CONTROLS_PER_STRATUM = 12

Pair = tuple[np.ndarray, np.ndarray]
"""For the treated, and for the controls."""


@kernel
def _grades(scores: np.ndarray, middle: float, width: float) -> np.ndarray:
    grades = np.empty(len(scores), np.uint8)
    shift, scale, top = np.float32(middle), np.float32(1 / width), np.float32(GRADES - 1)
    for i in range(len(scores)):
        grade = (scores[i] - shift) * scale + np.float32(GRADES / 2 + 0.5)
        grade = grade if grade < top else top
        grades[i] = np.int32(grade if grade > 0 else np.float32(0))
    return grades


@kernel
def _mean_and_variance(scores: np.ndarray) -> tuple[float, float]:
    total = squares = np.float32(0)
    for i in range(len(scores)):
        total += scores[i] - scores[0]
        squares += (scores[i] - scores[0]) * (scores[i] - scores[0])
    mean = float(total) / len(scores)
    return scores[0] + mean, max(float(squares) / len(scores) - mean * mean, 0.0)


@kernel
def match(
    treated_logits: np.ndarray, control_logits: np.ndarray, caliper: float, most_reuse: float
) -> tuple[Pair, Pair]:
    """Match each treated row to its nearest controls, with replacement; tied controls share it evenly.

    Gives a weight per treated row (1 if matched) and per control (how many treated rows it stands for),
    and the rounded logits. Rows that would load a control with more than `most_reuse` stay unmatched.
    """
    treated_mean, treated_variance = _mean_and_variance(treated_logits)
    control_mean, control_variance = _mean_and_variance(control_logits)
    width = max(TIE * np.sqrt((treated_variance + control_variance) / 2), 1e-5)
    treated = _grades(treated_logits, (treated_mean + control_mean) / 2, width)
    controls = _grades(control_logits, (treated_mean + control_mean) / 2, width)
    wanted, offered = np.zeros(GRADES, np.float32), np.zeros(GRADES, np.float32)
    for grades, counts in ((treated, wanted), (controls, offered)):
        for i in range(len(grades)):
            counts[grades[i]] += np.float32(1)

    matched, load = np.zeros(GRADES, np.float32), np.zeros(GRADES, np.float32)
    reach = int(min(caliper / TIE + 1e-6, GRADES))
    for grade in range(GRADES):
        if not wanted[grade]:
            continue
        for distance in range(reach + 1):
            below, above = max(grade - distance, 0), min(grade + distance, GRADES - 1)
            nearest = offered[below] + (offered[above] if above > below else 0)
            if nearest:
                share = wanted[grade] / nearest
                if share <= most_reuse:
                    matched[grade] = 1
                    load[below] += share
                    load[above] += share if above > below else 0
                break

    return (_looked_up(matched, treated), _looked_up(load, controls)), (treated, controls)


@kernel
def fit_outcomes(controls: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Regress each outcome on the covariates among the controls: the Cholesky factor and the coefficients."""
    factor = factorise(products(controls, controls, size))
    model = np.zeros((len(controls) - size, size))
    for k in range(len(model)):
        coefficients = solve(factor, sums(controls, controls[size + k], size))
        for j in range(size):
            model[k, j] = -coefficients[j]
    return factor, model


@kernel
def remove_expected(group: np.ndarray, model: np.ndarray) -> None:
    """Correct the bias: take from each outcome what a control with these covariates would show."""
    for k in range(len(model)):
        add_combination(group[model.shape[1] + k], model[k], group)


@kernel
def _usual_by_grade(outcomes: np.ndarray, loads: np.ndarray, grades: np.ndarray) -> np.ndarray:
    """The matched controls' mean outcome in strata of the score, each wide enough for a steady mean."""
    totals, counts, load = (
        np.zeros(GRADES, np.float32),
        np.zeros(GRADES, np.float32),
        np.zeros(GRADES, np.float32),
    )
    for i in range(len(grades)):
        totals[grades[i]] += outcomes[i]
        counts[grades[i]] += np.float32(1)
        load[grades[i]] = loads[i]
    usual, first = np.zeros(GRADES, np.float32), 0
    total = weight = squares = mean = 0.0
    for grade in range(GRADES):
        if load[grade]:
            total += load[grade] * totals[grade]
            weight += load[grade] * counts[grade]
            squares += load[grade] ** 2 * counts[grade]
            if weight**2 >= CONTROLS_PER_STRATUM * squares:
                mean = total / weight
                for each in range(first, grade + 1):
                    usual[each] = mean
                first, total, weight, squares = grade + 1, 0.0, 0.0, 0.0
    for each in range(first, GRADES):
        usual[each] = mean
    return usual


@kernel
def _looked_up(by_grade: np.ndarray, grades: np.ndarray) -> np.ndarray:
    values = np.empty(len(grades), np.float32)
    for i in range(len(grades)):
        values[i] = by_grade[grades[i]]
    return values


@kernel
def contrast(groups: Pair, weights: Pair, grades: Pair, cuts: Pair, factor: np.ndarray) -> Pair:
    """Matched treated minus their controls, after `remove_expected`.

    Gives the sums per batch of rows between `cuts` (the matched count, then each outcome), and the
    summed difference that is left in each covariate.
    """
    size, outcomes = len(factor), len(groups[0]) - len(factor)
    left = sums(groups[0], weights[0], size)
    for j in range(size):
        left[j] -= dot(groups[1][j], weights[1])
    # The regression's own error reaches the estimate through what is left. These weights carry it into
    # the batches, and change no total.
    carried = weights[1].copy()
    add_combination(carried, solve(factor, left), groups[1])
    # The last outcome may be far from linear. What matching cancels of that must not count as scatter.
    by_grade = _usual_by_grade(groups[1][-1], weights[1], grades[1])
    usual = _looked_up(by_grade, grades[0]), _looked_up(by_grade, grades[1])

    batches = np.zeros((len(cuts[0]) - 1, 1 + outcomes))
    for b in range(len(batches)):
        first, last, start, stop = cuts[0][b], cuts[0][b + 1], cuts[1][b], cuts[1][b + 1]
        batches[b, 0] = dot(groups[0][0, first:last], weights[0][first:last])
        for k in range(outcomes):
            batches[b, 1 + k] = dot(groups[0][size + k, first:last], weights[0][first:last])
            batches[b, 1 + k] -= dot(groups[1][size + k, start:stop], carried[start:stop])
        batches[b, -1] -= dot(usual[0][first:last], weights[0][first:last])
        batches[b, -1] += dot(usual[1][start:stop], weights[1][start:stop])
    return batches, left


@kernel
def ratio(effects: np.ndarray, doses: np.ndarray, controls: int, size: int) -> tuple[float, float]:
    """sum(effects) / sum(doses) and its standard error, from batches that are taken as independent."""
    effect = dose = scatter = 0.0
    for b in range(len(doses)):
        effect += effects[b]
        dose += doses[b]
    for b in range(len(doses)):
        scatter += (effects[b] - effect / dose * doses[b]) ** 2
    # Residuals are smaller than errors, by the means and coefficients that were fitted to them.
    scatter *= len(doses) / (len(doses) - 1) * controls / max(controls - size, 1)
    return effect / dose, np.sqrt(scatter) / abs(dose)


def margin_factor(batches: int) -> float:
    """Student's t for a 95% interval from this many batches, by its series: scipy.stats is slow to import."""
    freedom = batches - 1
    return 1.959964 + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3
