"""Training a stack of networks together, each with its own settings and its own early stop."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields

import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from proci_engine.estimators.imbalance import Batch, Imbalance
from proci_engine.estimators.problem import Problem
from proci_engine.estimators.stack import Stack, decayed, initial_weights
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import Random

VALIDATION_ROWS_AN_ARM = 1_500
PRIOR = 5.0  # the weight decay, times the number of training rows
MOMENTUM, SQUARE_MOMENTUM = 0.9, 0.999
AVERAGING = 0.05  # the weights that are judged and kept are a moving average, which takes out the last steps' noise
LEAST_GAIN = 1e-3


@dataclass(frozen=True)
class Member:
    learning_rate: float
    balance_weight: float
    run: int  # fixes its first weights, and which imputation it sees


@dataclass(frozen=True)
class Trained:
    weights: torch.Tensor  # members by weights, each from its best epoch
    losses: torch.Tensor
    epochs: torch.Tensor


@dataclass
class _Live:
    """The members still training. Every field has a row for each, so that those who stop can be dropped."""

    number: torch.Tensor
    run: torch.Tensor
    learning_rate: torch.Tensor
    balance_weight: torch.Tensor
    weights: torch.Tensor
    average: torch.Tensor
    momentum: torch.Tensor
    square: torch.Tensor
    idle_epochs: torch.Tensor

    def only(self, kept: torch.Tensor) -> "_Live":
        return _Live(*(getattr(self, field.name)[kept] for field in fields(self)))

    def adam(self, gradient: torch.Tensor, step: int, decay: torch.Tensor) -> None:
        """torch's own optimiser has one learning rate for a whole tensor."""
        gradient.addcmul_(self.weights, decay)
        self.momentum.lerp_(gradient, 1 - MOMENTUM)
        self.square.mul_(SQUARE_MOMENTUM).addcmul_(gradient, gradient, value=1 - SQUARE_MOMENTUM)
        size = math.sqrt(1 - SQUARE_MOMENTUM**step) / (1 - MOMENTUM**step)
        direction = torch.add(self.square, 1e-16, out=gradient).rsqrt_().mul_(self.momentum)
        self.weights.addcmul_(direction, self.learning_rate, value=-size)
        self.average.lerp_(self.weights, max(AVERAGING, 1 / step))


def outcome_scale(problem: Problem) -> tuple[float, float]:
    """The centre and spread by which the outcome is standardised for training."""
    y = problem.sample.y[problem.known]
    return (0.0, 1.0) if problem.sample.binary else (float(y.mean()), max(float(y.std()), 1e-300))


def batches(problem: Problem, size: int) -> Iterator[torch.Tensor]:
    """An epoch at a time: steps by arm by rows. Half of each batch comes from each arm, which is CFR's reweighting."""
    training, random = problem.known & ~problem.validation, Random(problem.seed, "batches", size)
    arms = [(training & (problem.sample.t == arm)).nonzero()[:, 0] for arm in (0, 1)]
    steps = problem.grid.epoch_steps or math.ceil(int(training.sum()) / size)
    wanted, queues = steps * (size // 2), [rows[:0] for rows in arms]
    while True:
        for arm, rows in enumerate(arms):
            while len(queues[arm]) < wanted:
                queues[arm] = torch.cat([queues[arm], rows[random.permutation(len(rows))]])
        yield torch.stack([queue[:wanted].view(steps, -1) for queue in queues], 1)
        queues = [queue[wanted:] for queue in queues]


def train(
    problem: Problem, members: Sequence[Member], batch_size: int, imbalance: Imbalance | None, progress: Progress
) -> Trained:
    sample, grid = problem.sample, problem.grid
    centre, spread = outcome_scale(problem)
    y = ((sample.y - centre) / spread).float()
    arms = [(problem.validation & (sample.t == arm)).nonzero()[:, 0] for arm in (0, 1)]
    judged = [rows[Random(problem.seed, "judged").subset(len(rows), VALIDATION_ROWS_AN_ARM)] for rows in arms]
    judged_x = [problem.features(rows).float() for rows in judged]
    width = judged_x[0].shape[2]

    def misfit(predicted: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
        if sample.binary:
            each = binary_cross_entropy_with_logits(predicted, y[rows].expand_as(predicted), reduction="none")
        else:
            each = (predicted - y[rows]).square()
        if problem.unseen_by is None:
            return each
        return each * (problem.unseen_by[rows] != live.run.view(-1, *[1] * rows.ndim))

    def loss(stack: Stack, x: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
        represented = stack.represent(x).unflatten(1, (2, -1))
        total = misfit(stack.heads(represented), rows).sum() / batch_size
        if imbalance is None:
            return total

        def counterfactuals() -> torch.Tensor:
            swapped = stack.heads(represented.flip(1))
            return swapped.sigmoid() if sample.binary else swapped

        return total + live.balance_weight @ imbalance(Batch(represented, y[rows], counterfactuals))

    def validation_losses() -> torch.Tensor:
        stack, imputation = Stack.of(live.average, width), live.run % problem.imputations
        by_arm = [misfit(stack.outcome(judged_x[arm][imputation], arm), judged[arm]) for arm in (0, 1)]
        return (by_arm[0].mean(1) + by_arm[1].mean(1)) / 2

    live = _start(problem, members, width)
    best = Trained(live.weights.clone(), y.new_full((len(members),), math.inf), torch.zeros_like(live.number))
    step, decay = 0, y.new_tensor(decayed(width)) * PRIOR / int((problem.known & ~problem.validation).sum())
    for epoch, rows_by_step in zip(range(1, grid.epochs + 1), batches(problem, batch_size), strict=False):
        for rows in rows_by_step:
            step += 1
            if step % 10 == 0:
                progress.check()
            weights = live.weights.detach().requires_grad_()
            x = problem.features(rows.flatten()).float()[live.run % problem.imputations]
            live.adam(torch.autograd.grad(loss(Stack.of(weights, width), x, rows), weights)[0], step, decay)
        losses = validation_losses()
        better = losses < best.losses[live.number] * (1 - LEAST_GAIN)  # never true of a member that has diverged
        best.weights[live.number[better]], best.losses[live.number[better]] = live.average[better], losses[better]
        best.epochs[live.number] = epoch
        live.idle_epochs = (live.idle_epochs + 1) * ~better
        live = live.only(live.idle_epochs < grid.patience)
        if not len(live.number):
            break
    return best


def _start(problem: Problem, members: Sequence[Member], width: int) -> _Live:
    weights = torch.stack([initial_weights(width, Random(problem.seed, "weights", each.run)) for each in members])
    number = torch.arange(len(members), device=weights.device)
    return _Live(
        number,
        number.new_tensor([each.run for each in members]),
        weights.new_tensor([[each.learning_rate] for each in members]),
        weights.new_tensor([each.balance_weight for each in members]),
        weights,
        weights.clone(),
        torch.zeros_like(weights),
        torch.zeros_like(weights),
        torch.zeros_like(number),
    )
