"""The settings among which each network estimator chooses, by its loss on validation rows."""

from dataclasses import dataclass

from proci_engine.runtime.errors import InputError


@dataclass(frozen=True)
class Grid:
    learning_rates: tuple[float, ...]
    batch_sizes: tuple[int, ...]
    balance_weights: tuple[float, ...]
    seeds: int
    epochs: int
    patience: int  # epochs without a better validation loss
    epoch_steps: int | None = None  # None: as many as show each training row about once


GRIDS = {
    # Its epochs have a fixed length, so that its time does not grow with the rows.
    "quick": Grid((1e-2,), (128,), (0.01, 0.3), seeds=5, epochs=100, patience=10, epoch_steps=15),
    "paper": Grid(
        (1e-5, 1e-4, 1e-3, 1e-2, 1e-1), (16, 32, 64, 128), (1e-4, 1e-3, 1e-2, 1e-1, 1), seeds=5, epochs=200, patience=30
    ),
}


def grid_named(name: str) -> Grid:
    if name not in GRIDS:
        raise InputError(f"There is no grid '{name}'. Choose from: {', '.join(GRIDS)}.")
    return GRIDS[name]
