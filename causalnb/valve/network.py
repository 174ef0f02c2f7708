"""The network solver: ReLU networks in torch, trained with Adam on the bins' means."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from causalnb.core.errors import DataError, check_number, require
from causalnb.core.progress import tracked
from causalnb.valve.curve import Curve
from causalnb.valve.exact import curve_with_knots, nearest_curve
from causalnb.valve.problem import Problem
from causalnb.valve.sums import ROWS, X, Y

PAPER_TRUNK = (128, 256, 256, 32)
BATCH, POINTS, STARTS = 128, 256, 12
HINGE_STEPS, TRUNK_STEPS = 700, 1000


@dataclass
class NetworkSolver:
    """Without a trunk, a sum of hinges whose slopes are bounded: a valid curve at every step of training.

    With one, the paper's network. It has hundreds of pieces and may fall, so it is reduced afterwards
    to the nearest valid curve.
    """

    trunk: tuple[int, ...] = ()
    seed: int = 0

    def __post_init__(self) -> None:
        check_number("The number of layers in trunk", len(self.trunk), 0, 8, whole=True)
        for width in self.trunk:
            check_number("Each layer's width in trunk", width, 1, 1024, whole=True)
        self.torch = require("torch", "torch")
        self.device = "cuda" if self.torch.cuda.is_available() else "cpu"

    def __call__(self, problem: Problem, segments: int, start: Curve | None = None) -> Curve:
        with self.torch.enable_grad():
            if self.trunk:
                return nearest_curve(problem, self.deep_output(problem, segments), segments)
            curve = self._hinges(problem, segments, start)
        # Training draws the curve close to the fixed points; least squares then puts it on them.
        return curve_with_knots(problem, curve.knots[1:-1]) if len(problem.fixed) else curve

    def _hinges(self, problem: Problem, segments: int, start: Curve | None) -> Curve:
        """Several networks train side by side from different knots, and the best is kept."""
        torch, (least, most) = self.torch, problem.slopes
        x, y, weight = _points(problem)
        first, last = problem.x_of(problem.ends).tolist()
        if start:
            knots = problem.x_of(start.knots)[None]
            flows = problem.sums.scaled(start.knots, start.flows)[1][None]
        else:
            shares = np.random.default_rng(self.seed).dirichlet(np.full(segments, 4.0), STARTS)
            knots = first + (last - first) * np.c_[np.zeros(STARTS), shares.cumsum(axis=1)]
            if len(x) > segments:
                knots[0, 1:-1] = _corners(x, y, segments)
            flows = np.interp(knots, x, y)
        gains = np.log((np.diff(flows) / np.diff(knots)).clip(least, most))
        parameters = [self._tensor(each, True) for each in (np.log(np.diff(knots)), gains, flows[:, :1])]
        x, y, weight = map(self._tensor, (x, y, weight))

        def shape() -> tuple[Any, Any]:
            widths = (last - first) * (0.99 * parameters[0].softmax(1) + 0.01 / segments)
            return widths, parameters[1].exp()

        def losses() -> Any:
            widths, slopes = shape()
            hinges = (x[None, None] - (first + widths.cumsum(1) - widths)[:, :, None]).relu()
            bends = torch.diff(slopes, prepend=torch.zeros_like(slopes[:, :1]))
            return (parameters[2] + (bends[:, None] @ hinges)[:, 0] - y).square() @ weight

        # The logarithm keeps the gradient alive as the error shrinks towards the noise.
        for _ in self._training(parameters, lambda: (losses() + 1e-12).log().sum(), HINGE_STEPS, start):
            parameters[1].data.clamp_(np.log(least), np.log(most))
        best = int(losses().argmin())
        widths, slopes, level = (each[best].detach().cpu().numpy() for each in (*shape(), parameters[2]))
        return problem.curve(first + np.r_[0, widths.cumsum()], level + np.r_[0, (widths * slopes).cumsum()])

    def deep_output(self, problem: Problem, segments: int) -> np.ndarray:
        """Train the paper's network and give its y at every bin. Its last ReLUs are summed, as published."""
        torch, rng = self.torch, np.random.default_rng(self.seed)
        points, values, weight = _points(problem)
        x, y = self._tensor(2 * points - 1).float()[:, None], self._tensor(values).float()
        layers = [
            [self._tensor(rng.uniform(-1, 1, size) / np.sqrt(inputs), True, "float32") for size in sizes]
            for inputs, outputs in pairwise((1, *self.trunk, max(1, segments - 1)))
            for sizes in [((outputs, inputs), outputs)]
        ]
        # The summed ReLUs start out active: from a random start, all of them are often dead for good.
        layers[-1][1].data.fill_(1.0)
        level = self._tensor(np.array(0.5 - len(layers[-1][1])), True, "float32")

        def output(signal: Any) -> Any:
            for matrix, bias in layers:
                signal = torch.nn.functional.linear(signal, matrix, bias).relu()
            return signal.sum(1) + level

        def loss() -> Any:
            batch = torch.as_tensor(rng.choice(len(weight), BATCH, p=weight), device=self.device)
            return (output(x[batch]) - y[batch]).square().mean()

        parameters = [level, *(each for layer in layers for each in layer)]
        for _ in self._training(parameters, loss, TRUNK_STEPS, rate=0.002):
            pass
        learnt = output(self._tensor(2 * problem.sums.centres - 1).float()[:, None]).detach().cpu().numpy()
        if not np.ptp(learnt) > 0.01:
            raise DataError("The network's ReLUs all died in training. Try another seed or a wider trunk.")
        return learnt.astype(float)

    def _training(
        self, parameters: list[Any], loss: Any, steps: int, start: Any = None, rate: float = 0.02
    ) -> Any:
        """Take Adam's steps at a rate that falls to nothing, yielding after each."""
        adam = self.torch.optim.Adam(parameters, betas=(0.9, 0.99))
        for step in tracked(range(steps), "Training the network"):
            adam.param_groups[0]["lr"] = rate * (0.1 if start else 1) * np.cos(np.pi / 2 * step / steps) ** 2
            adam.zero_grad()
            loss().backward()
            adam.step()
            yield

    def _tensor(self, values: np.ndarray, trained: bool = False, dtype: str = "float64") -> Any:
        return self.torch.tensor(np.array(values, dtype), device=self.device, requires_grad=trained)


def _corners(x: np.ndarray, y: np.ndarray, segments: int) -> np.ndarray:
    """A start for the inner knots: drop the point that spans the smallest triangle until few remain."""
    while len(x) > segments + 1:
        areas = np.abs((x[1:-1] - x[:-2]) * (y[2:] - y[:-2]) - (x[2:] - x[:-2]) * (y[1:-1] - y[:-2]))
        x, y = (np.delete(each, areas.argmin() + 1) for each in (x, y))
    return x[1:-1]


def _points(problem: Problem) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Mean x, mean y and share of the rows for runs of bins, and the fixed points, in order of x."""
    merged = problem.sums.total.reshape(POINTS, -1, 6).sum(axis=1)
    merged = merged[merged[:, ROWS] > 0]
    x, y = (np.r_[merged[:, each] / merged[:, ROWS], problem.fixed[:, at]] for at, each in enumerate((X, Y)))
    weight, order = np.r_[merged[:, ROWS], np.full(len(problem.fixed), problem.sums.rows)], np.argsort(x)
    return x[order], y[order], weight[order] / weight.sum()
