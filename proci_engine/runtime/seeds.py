"""Random numbers derived per purpose, so that threads and devices cannot change a result."""

import hashlib

import torch

from proci_engine.runtime.device import device


def derive_seed(seed: int, *purpose: object) -> int:
    digest = hashlib.sha256(repr((int(seed), purpose)).encode()).digest()
    return int.from_bytes(digest[:4], "big") >> 1


class Random:
    """Draws on the CPU and then moves, because CUDA's generator gives other numbers."""

    def __init__(self, seed: int, *purpose: object) -> None:
        self._generator = torch.Generator().manual_seed(derive_seed(seed, *purpose))

    def uniform(self, *shape: int) -> torch.Tensor:
        return torch.rand(shape, generator=self._generator, dtype=torch.float64).to(device())

    def normal(self, *shape: int) -> torch.Tensor:
        return torch.randn(shape, generator=self._generator, dtype=torch.float64).to(device())

    def permutation(self, size: int) -> torch.Tensor:
        return torch.randperm(size, generator=self._generator).to(device())

    def subset(self, size: int, at_most: int) -> torch.Tensor:
        return self.permutation(size)[:at_most].sort().values

    def stratified(self, size: int) -> torch.Tensor:
        """The midpoints of `size` equal slices of (0, 1), shuffled. Their mean is exactly one half."""
        return (self.permutation(size).double() + 0.5) / size
