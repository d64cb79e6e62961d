from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.optimize import linear_sum_assignment, minimize
from scipy.special import kl_div
from sklearn.metrics.pairwise import rbf_kernel

from benchmarks.designs import STUDY, simulate
from proci_engine.data.sample import prepare
from proci_engine.data.table import table_from_frame
from proci_engine.estimators import imbalance, trainer
from proci_engine.estimators.grids import GRIDS, Grid
from proci_engine.estimators.networks import members_of, network
from proci_engine.estimators.problem import Problem
from proci_engine.estimators.registry import ESTIMATORS
from proci_engine.estimators.stack import WIDTH, Stack, initial_weights
from proci_engine.estimators.trainer import Member, train
from proci_engine.runtime.device import to_numpy, to_tensor
from proci_engine.runtime.errors import CancelledError
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import Random

SHORT = Grid((1e-2,), (32,), (0.1,), seeds=2, epochs=6, patience=2, epoch_steps=5)
PENALTIES = [imbalance.wasserstein, imbalance.mean_discrepancy, imbalance.calibrated_transport]


@pytest.fixture(scope="module")
def problem():
    return Problem.of(prepare(table_from_frame(simulate("linear", 600, 0, pull=0).frame), STUDY), 0, SHORT)


def test_training_equals_torch_modules_with_torch_adam(problem):
    problem, x = replace(problem, grid=replace(SHORT, epochs=1)), problem.sample.x.float()
    layers = []
    for matrices, biases in Stack.of(initial_weights(5, Random(0, "weights", 0))[None], 5).layers:
        for matrix, bias in zip(matrices, biases, strict=True):
            layers.append(torch.nn.Linear(*matrix.shape, device=x.device))
            layers[-1].load_state_dict({"weight": matrix.T, "bias": bias[0]})
    shared = torch.nn.Sequential(layers[0], torch.nn.SiLU(), layers[1], torch.nn.SiLU())
    heads = [torch.nn.Sequential(shared, layers[2 + arm], torch.nn.SiLU(), layers[4 + arm]) for arm in (0, 1)]
    parameters, y = list(torch.nn.ModuleList(layers).parameters()), problem.sample.y.float()
    decay = trainer.PRIOR / int((~problem.validation).sum())
    optimiser = torch.optim.Adam(
        [{"params": parameters[::2], "weight_decay": decay}, {"params": parameters[1::2]}], 1e-2
    )
    y, visited = (y - y.mean()) / y.std(), []
    for rows in next(trainer.batches(problem, 32)):
        optimiser.zero_grad()
        errors = [heads[arm](x[rows[arm]])[:, 0] - y[rows[arm]] for arm in (0, 1)]
        torch.cat(errors).square().mean().backward()
        optimiser.step()
        visited.append(torch.nn.utils.parameters_to_vector(parameters).detach())
    torch.nn.utils.vector_to_parameters(torch.stack(visited).mean(0), parameters)

    stack = Stack.of(train(problem, [Member(1e-2, 0, 0)], 32, None, Progress()).weights, 5)
    assert all(torch.allclose(stack.outcome(x[None], arm)[0], heads[arm](x)[:, 0], atol=1e-3) for arm in (0, 1))


@pytest.mark.parametrize("penalty", [None, *PENALTIES])
def test_a_member_learns_in_a_stack_what_it_learns_alone_and_stops_by_itself(problem, penalty):
    members = [Member(2e-3, 0.5, 0), Member(1e-9, 0.1, 1), Member(float("nan"), 0.1, 0), Member(3e-3, 0.01, 1)]
    together = train(problem, members, 32, penalty, Progress())
    assert together.epochs.tolist() == [6, 3, 2, 6]
    for number in (0, 3):
        alone = train(problem, [members[number]], 32, penalty, Progress())
        assert float(together.losses[number]) == pytest.approx(float(alone.losses[0]), rel=1e-3)


def test_the_grid_is_the_papers_and_the_best_setting_wins(problem):
    paper = replace(problem, grid=GRIDS["paper"])
    assert len(members_of(paper, True)) * len(paper.grid.batch_sizes) == 100
    assert (paper.grid.epochs, paper.grid.patience) == (200, 30)
    grid = replace(SHORT, learning_rates=(1e-5, 1e-2), batch_sizes=(16, 64))
    assert "learning rate 0.01," in network(replace(problem, grid=grid), Progress()).setting


def test_balanced_transport_comes_close_to_the_exact_assignment():
    costs = np.random.default_rng(0).uniform(0, 3, (12, 12))
    plan = to_numpy(imbalance.transport_plan(to_tensor(costs[None]), steps=500))[0]
    assert [*plan.sum(0), *plan.sum(1)] == pytest.approx([1 / 12] * 24, abs=1e-3)
    assert (plan * costs).sum() == pytest.approx(costs[linear_sum_assignment(costs)].mean(), abs=imbalance.BLUR / 2)


def test_unbalanced_transport_minimises_its_objective_and_drops_an_outlier():
    costs = np.random.default_rng(1).uniform(0, 0.5, (4, 4)) + np.array([[2.0], [0], [0], [0]])

    def objective(logs):
        plan = np.exp(logs).reshape(4, 4)
        margins = kl_div(plan.sum(0), 1 / 4).sum() + kl_div(plan.sum(1), 1 / 4).sum()
        return (plan * costs).sum() + imbalance.BLUR * (plan * (np.log(plan) - 1)).sum() + margins

    plan = to_numpy(imbalance.transport_plan(to_tensor(costs[None]), 1.0, steps=200))[0]
    assert plan.flatten() == pytest.approx(np.exp(minimize(objective, np.full(16, -3.0), tol=1e-10).x), abs=2e-3)
    assert plan[0].sum() < plan[1].sum() / 3


def batch(gap, disagreement=0.0):
    points = Random(0, "points").normal(1, 2, 40, WIDTH)
    points[:, 1] += gap
    y = to_tensor([[0.0] * 40, [1.0] * 40])
    return imbalance.Batch(points, y, lambda: y[None] + disagreement)


def test_the_discrepancy_is_the_textbook_one():
    points = to_numpy(batch(0.5).represented[0])
    one, other = points / np.sqrt(points.reshape(80, -1).var(0).sum())
    means = [rbf_kernel(*pair, gamma=0.5).mean() for pair in ((one, one), (other, other), (one, other))]
    assert float(imbalance.mean_discrepancy(batch(0.5))) == pytest.approx(means[0] + means[1] - 2 * means[2])


def test_the_calibrated_cost_sees_outcomes_that_disagree():
    assert imbalance.calibrated_transport(batch(0, 0.3)) != imbalance.calibrated_transport(batch(0))


@pytest.mark.parametrize("penalty", PENALTIES)
def test_each_penalty_brings_the_arms_together(problem, penalty):
    longer = replace(problem, grid=replace(SHORT, epochs=1, epoch_steps=120))
    stack = Stack.of(train(longer, [Member(1e-2, 0, 0), Member(1e-2, 5, 0)], 64, penalty, Progress()).weights, 5)
    represented, treated = stack.represent(problem.sample.x.float().expand(2, -1, -1)), problem.sample.t == 1
    gaps = (represented[:, treated].mean(1) - represented[:, ~treated].mean(1)).norm(dim=1)
    free, penalised = gaps / represented.var(1).sum(1).sqrt()
    assert penalised < 0.7 * free


@pytest.mark.parametrize("name", ESTIMATORS)
def test_no_estimator_reads_a_held_out_outcome_and_each_can_be_stopped(problem, name):
    sample, known = problem.sample, problem.sample.everyone < 500
    partial = replace(problem, known=known, validation=problem.validation & known)
    changed = replace(partial, sample=replace(sample, y=torch.where(known, sample.y, 99.0)))
    effects = [ESTIMATORS[name].fit(each, Progress()).effects for each in (partial, changed)]
    assert effects[0].isfinite().all()
    assert torch.equal(*effects)
    stopped = Progress()
    stopped.cancel()
    with pytest.raises(CancelledError):
        ESTIMATORS[name].fit(problem, stopped)
