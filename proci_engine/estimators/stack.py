"""Many two-headed networks as one tensor, a row of weights each, so that one matrix product serves them all."""

import itertools
from dataclasses import dataclass

import torch
from torch.nn.functional import silu  # as smooth as the usual ELU, and several times faster on a CPU

from proci_engine.runtime.seeds import Random

WIDTH = 32
SHARED_LAYERS = 2
HEAD_LAYERS = 1  # hidden ones, before the output

Layer = tuple[torch.Tensor, torch.Tensor]


def _shapes(features: int) -> list[tuple[int, int, int]]:
    """Copies, inputs and outputs of each layer. A head's layers have a copy for each arm."""
    shared = itertools.pairwise([features, *[WIDTH] * SHARED_LAYERS])
    heads = itertools.pairwise([*[WIDTH] * (HEAD_LAYERS + 1), 1])
    return [*((1, *sizes) for sizes in shared), *((2, *sizes) for sizes in heads)]


def initial_weights(features: int, random: Random) -> torch.Tensor:
    """Both heads start alike, so an effect has to be learnt from the data."""
    parts = []
    for copies, inputs, outputs in _shapes(features):
        matrix = random.normal(inputs * outputs) / (3 * inputs) ** 0.5
        parts += [matrix.repeat(copies), matrix.new_zeros(copies * outputs)]
    return torch.cat(parts).float()


def decayed(features: int) -> list[bool]:
    """Which weights decay. Biases do not: the heads' own carry the average effect."""
    return [is_matrix for c, i, o in _shapes(features) for is_matrix in [True] * (c * i * o) + [False] * (c * o)]


@dataclass(frozen=True)
class Stack:
    layers: list[Layer]

    @classmethod
    def of(cls, weights: torch.Tensor, features: int) -> "Stack":
        """A view of members by weights."""
        shapes = _shapes(features)
        parts = weights.split([size for c, i, o in shapes for size in (c * i * o, c * o)], 1)
        return cls(
            [
                (matrix.reshape(-1, inputs, outputs), bias.reshape(-1, 1, outputs))
                for matrix, bias, (_, inputs, outputs) in zip(parts[::2], parts[1::2], shapes, strict=True)
            ]
        )

    def represent(self, x: torch.Tensor) -> torch.Tensor:
        """Members by rows by features, to members by rows by width."""
        for matrix, bias in self.layers[:SHARED_LAYERS]:
            x = silu(torch.baddbmm(bias, x, matrix))
        return x

    def heads(self, represented: torch.Tensor) -> torch.Tensor:
        """Members by arm by rows by width, to members by arm by rows. Each arm's rows go through its own head."""
        return _head(self.layers[SHARED_LAYERS:], represented.flatten(0, 1)).view(represented.shape[:3])

    def outcome(self, x: torch.Tensor, arm: int) -> torch.Tensor:
        """Members by rows, under one arm."""
        own = [(matrix[arm::2], bias[arm::2]) for matrix, bias in self.layers[SHARED_LAYERS:]]
        return _head(own, self.represent(x))


def _head(layers: list[Layer], hidden: torch.Tensor) -> torch.Tensor:
    for matrix, bias in layers[:-1]:
        hidden = silu(torch.baddbmm(bias, hidden, matrix))
    matrix, bias = layers[-1]
    return torch.baddbmm(bias, matrix.mT, hidden.mT).squeeze(1)
