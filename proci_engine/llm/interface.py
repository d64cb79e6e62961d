"""What ProCI asks of a language model, whichever one it is."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from proci_engine.runtime.progress import Progress

END_OF_LINE = re.compile(r"\n|(?<=[^A-Z\d])[.!?](?=\s|$)")  # or of a sentence, but not of "U.S." or "1."
ROUNDING = 0.06


@dataclass(frozen=True)
class Writing:
    """Finish, in one line, an answer that begins with `lead`. The reply leaves the lead out."""

    context: str
    question: str
    lead: str
    max_tokens: int
    temperature: float = 0.0
    sample: int = 0


@dataclass(frozen=True)
class Choice:
    """Which of `options` follows `lead`? The reply is a probability for each."""

    context: str
    question: str
    lead: str
    options: tuple[str, ...]


@dataclass(frozen=True)
class Comparison:
    """Does `phrase` say the same as one of `known`? The reply is each one's likeness, from 0 to 1."""

    phrase: str
    known: tuple[str, ...]


@dataclass(frozen=True)
class Scale:
    """What is asked of each row. A local model scores `options`; a server writes one number for each of `fields`.

    Without `amounts`, the numbers are the options' probabilities. With them, each option stands for an amount, and the
    numbers are a mean within `bounds` and, if there is a second field, a standard deviation.
    """

    subject: str  # fits "so ... is", followed by an option
    options: tuple[str, ...]
    fields: tuple[str, ...]
    amounts: tuple[float, ...] = ()
    bounds: tuple[float, float] = (0.0, 1.0)

    def numbers(self, chances: Sequence[float]) -> list[float]:
        """The answer that these probabilities of the options amount to."""
        if not self.amounts:
            return [round(chance, 4) for chance in chances]
        mean = fmean(self.amounts, chances)
        within_an_option = ((self.amounts[-1] - self.amounts[0]) / (2 * len(self.amounts))) ** 2
        variance = fmean([(amount - mean) ** 2 for amount in self.amounts], chances) + within_an_option
        return [float(f"{number:.5g}") for number in (mean, variance**0.5)][: len(self.fields)]

    def checked(self, numbers: Sequence[float]) -> list[float] | None:
        """None unless every number is possible. Probabilities that were rounded are made to sum to one."""
        low, high = self.bounds
        if len(numbers) != len(self.fields):
            return None
        if self.amounts:
            return (
                list(numbers) if low <= numbers[0] <= high and all(0 < sd <= high - low for sd in numbers[1:]) else None
            )
        if not all(low <= number <= high for number in numbers) or abs(sum(numbers) - 1) > ROUNDING:
            return None
        return self.numbers([number / sum(numbers) for number in numbers])


@dataclass(frozen=True)
class RowQuestion:
    """A distribution for one row of the table. The reply holds the numbers that `scale` describes."""

    context: str
    record: str
    scale: Scale
    temperature: float
    sample: int = 0


Request = Writing | Choice | Comparison | RowQuestion
Reply = str | list[float]


@dataclass
class Usage:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class LanguageModel(ABC):
    def __init__(self, identity: str) -> None:
        self.identity = identity  # part of every cache key
        self.usage = Usage()

    @abstractmethod
    def answer(self, requests: Sequence[Request], progress: Progress) -> Iterator[tuple[int, Reply]]:
        """Yield (position, reply) in any order. A Writing that the model could not keep to one line gives ""."""

    def generate(self, requests: Sequence[Writing], progress: Progress) -> list[str]:
        replies = dict(self.answer(requests, progress))
        return [str(replies[position]) for position in range(len(requests))]

    def choose(self, requests: Sequence[Choice], progress: Progress) -> list[list[float]]:
        return self._numbers(requests, progress)

    def compare(self, requests: Sequence[Comparison], progress: Progress) -> list[list[float]]:
        return self._numbers(requests, progress)

    def judge(self, requests: Sequence[RowQuestion], progress: Progress) -> list[list[float]]:
        return self._numbers(requests, progress)

    def _numbers(self, requests: Sequence[Request], progress: Progress) -> list[list[float]]:
        replies = dict(self.answer(requests, progress))
        return [[float(number) for number in replies[position]] for position in range(len(requests))]
