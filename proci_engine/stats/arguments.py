"""Checking the arrays that users pass to the public statistics."""

from typing import Any

import torch

from proci_engine.runtime.device import to_tensor
from proci_engine.runtime.errors import InputError

MIN_ROWS = 20


def as_matrices(**named: Any) -> list[torch.Tensor]:
    matrices = []
    for name, values in named.items():
        try:
            matrix = to_tensor(values)
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} is not numeric. Encode categories as 0/1 columns first.") from error
        if matrix.ndim not in (1, 2) or not matrix.numel():
            raise InputError(f"{name} has shape {tuple(matrix.shape)}. Pass a vector, or rows by at least one column.")
        if not matrix.isfinite().all():
            raise InputError(f"{name} has missing or infinite values. Drop or fill those rows first.")
        matrices.append(matrix.reshape(len(matrix), -1))
    if len({len(matrix) for matrix in matrices}) > 1 or len(matrices[0]) < MIN_ROWS:
        sizes = ", ".join(f"{name} has {len(matrix)}" for name, matrix in zip(named, matrices, strict=True))
        raise InputError(f"Rows: {sizes}. Pass the same number of each, and at least {MIN_ROWS}.")
    return matrices
