"""What ProCI asks of a language model, whichever one it is."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from proci_engine.runtime.progress import Progress

END_OF_LINE = re.compile(r"\n|(?<=[^A-Z\d])[.!?](?=\s|$)")  # or of a sentence, but not of "U.S." or "1."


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


Request = Writing | Choice | Comparison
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

    def _numbers(self, requests: Sequence[Request], progress: Progress) -> list[list[float]]:
        replies = dict(self.answer(requests, progress))
        return [[float(number) for number in replies[position]] for position in range(len(requests))]
