"""A number known only to lie between two ends."""

from typing import Self

import torch
from pydantic import model_validator

from proci_engine.data.study import Record


class Range(Record):
    """Every value between the ends is taken as equally likely."""

    low: float
    high: float

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low > self.high:
            raise ValueError("a range's low end must not exceed its high end")
        return self

    @classmethod
    def between(cls, one: float, other: float) -> Self:
        return cls(low=min(one, other), high=max(one, other))

    @classmethod
    def exactly(cls, value: float) -> Self:
        return cls(low=value, high=value)

    @property
    def middle(self) -> float:
        return (self.low + self.high) / 2

    @property
    def direction(self) -> int:
        """1 or -1 if the whole range lies on one side of zero, else 0."""
        return (self.low >= 0 < self.high) - (self.high <= 0 > self.low)

    def at(self, quantiles: torch.Tensor) -> torch.Tensor:
        """From the end nearer zero, at 0, to the farther end, at 1."""
        near, far = sorted((self.low, self.high), key=abs)
        return near + (far - near) * quantiles
