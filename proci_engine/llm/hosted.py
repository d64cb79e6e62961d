"""A model behind OpenAI's chat API, or a server that speaks it."""

import re
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from functools import partial
from typing import Any

import openai

from proci_engine.llm import hosted_rows
from proci_engine.llm.hosted_format import Single, parse_reply, prompt_for, response_format
from proci_engine.llm.interface import LanguageModel, Reply, Request, RowQuestion, Writing
from proci_engine.llm.providers import (
    CONCURRENT_REQUESTS,
    KEY_VARIABLES,
    ModelSpec,
    key_from_environment,
    request_settings,
)
from proci_engine.runtime.errors import ModelError
from proci_engine.runtime.parallel import parallel_map
from proci_engine.runtime.progress import Progress

TIMEOUT_SECONDS = 180.0
TOKENS_BY_ATTEMPT = (150, 600, 4000)  # a reply that was cut off may come from a model that thinks first
OPTIONAL_FIELDS = ("response_format", "reasoning_effort", "temperature")
NO_CREDIT = ("insufficient_quota", "credit_balance_exhausted", "spend_limit_exceeded", "usage_limit_exceeded")
_TOO_LONG = re.compile(r"context[ _](length|size|window)|too (long|large)", re.IGNORECASE)


class TooLongError(ModelError):
    pass


class HostedModel(LanguageModel):
    def __init__(self, spec: ModelSpec, api_key: str | None = None) -> None:
        super().__init__(spec.identity)
        self._spec = spec
        self._key = (api_key or key_from_environment(spec) or "").strip()
        if not self._key and spec.host in KEY_VARIABLES:
            raise ModelError(f"{spec.host} needs a key. Enter one, or set {KEY_VARIABLES[spec.host]}.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise ModelError("The key holds characters that no key has. Paste it again.")
        # Left to itself, the client would send OpenAI's key and account names to any server.
        self._client = openai.OpenAI(
            base_url=spec.base_url, api_key=self._key or "none", timeout=TIMEOUT_SECONDS, on_retry=self._retrying
        )
        self._client.admin_api_key = None
        if spec.host != "api.openai.com":
            self._client.organization = self._client.project = None
        self._refused_fields: set[str] = set()
        self._last_bad_reply, self._throttled = "", False
        self._usage_lock = threading.Lock()

    def answer(self, requests: Sequence[Request], progress: Progress) -> Iterator[tuple[int, Reply]]:
        singles = [(i, request) for i, request in enumerate(requests) if not isinstance(request, RowQuestion)]
        for _, found in parallel_map(
            lambda single: (single[0], self._ask(single[1], progress)),
            singles,
            CONCURRENT_REQUESTS,
            progress,
            self._silence,
        ):
            yield found
        yield from self._rows({i: row for i, row in enumerate(requests) if isinstance(row, RowQuestion)}, progress)

    def _rows(self, waiting: dict[int, RowQuestion], progress: Progress) -> Iterator[tuple[int, Reply]]:
        """Rows without one valid answer are asked again, without the others and in smaller batches."""
        total = len(waiting)
        for most_rows, allowance in hosted_rows.ATTEMPTS:
            batches = hosted_rows.batches(waiting, self._spec, most_rows)
            asked, size = partial(self._ask_rows, allowance=allowance), len(waiting)
            for number, replies in parallel_map(
                asked, [[waiting[i] for i in batch] for batch in batches], CONCURRENT_REQUESTS, progress, self._silence
            ):
                for place, reply in replies.items():
                    del waiting[batches[number][place]]
                    yield batches[number][place], reply
            if len(waiting) == size > hosted_rows.MOST_FUTILE_ROWS and most_rows < hosted_rows.BATCH_ROWS:
                break  # two whole passes gave nothing, and smaller batches would only multiply the bill
        if waiting:
            raise ModelError(
                f"{self._spec.name} gave no valid answer for {len(waiting):,} of {total:,} rows, although they were "
                f"asked again. Each needs its id and {hosted_rows.rule(next(iter(waiting.values())).scale)}. "
                f"One reply began: {self._quotable(self._last_bad_reply)!r}. Try again, or choose a stronger model."
            )

    def _retrying(self, event: Any) -> None:
        """A request that timed out is not sent again: it may have been paid for, and the wait is long enough."""
        if event.reason == "timeout":
            raise CancelledError  # the client ignores any other
        self._throttled = event.status_code == 429

    def _silence(self) -> str:
        if self._throttled:
            return f"{self._spec.host} is limiting requests, so ProCI is waiting as it asks"
        return f"No reply from {self._spec.host} yet. ProCI waits up to {TIMEOUT_SECONDS:.0f} seconds for each"

    def _quotable(self, text: str) -> str:
        return (text.replace(self._key, "[key]") if self._key else text)[:200]

    def _ask_rows(self, batch: list[RowQuestion], allowance: int) -> dict[int, list[float]]:
        messages = [{"role": "user", "content": hosted_rows.prompt_for(batch)}]
        max_tokens = hosted_rows.reply_tokens(batch) + allowance
        try:
            choice = self._complete(messages, hosted_rows.RESPONSE_FORMAT, batch[0].temperature, max_tokens)
        except TooLongError:
            if len(batch) == 1:
                raise
            return {}
        content = getattr(getattr(choice, "message", None), "content", None)
        content = content if isinstance(content, str) else ""
        replies = hosted_rows.parse_replies(batch, content)
        if len(replies) < len(batch):
            self._last_bad_reply = content
        return replies

    def _ask(self, request: Single, progress: Progress) -> Reply:
        temperature = request.temperature if isinstance(request, Writing) else 0.0
        messages = [{"role": "user", "content": prompt_for(request)}]
        for max_tokens in TOKENS_BY_ATTEMPT:
            progress.check()
            choice = self._complete(messages, response_format(request), temperature, max_tokens)
            content = getattr(getattr(choice, "message", None), "content", None)
            if isinstance(content, str) and choice.finish_reason != "length":
                if (reply := parse_reply(request, content)) is not None:
                    return reply
                reminder = f"That is not a valid answer. {prompt_for(request).splitlines()[-1]}"
                messages = [
                    messages[0],
                    {"role": "assistant", "content": content},
                    {"role": "user", "content": reminder},
                ]
        raise ModelError(
            f"{self._spec.name} gave no valid answer in {len(TOKENS_BY_ATTEMPT)} tries. "
            "Try again, or choose a stronger model or a server that supports JSON schemas."
        )

    def _complete(
        self, messages: list[dict[str, str]], form: dict[str, Any], temperature: float, max_tokens: int
    ) -> Any:
        settings = {"response_format": form, "temperature": temperature, **request_settings(self._spec, max_tokens)}
        settings = {field: value for field, value in settings.items() if field not in self._refused_fields}
        create: Any = self._client.chat.completions.create
        try:
            completion = create(model=self._spec.name, messages=messages, **settings)
        except openai.BadRequestError as error:
            refused = {field for field in OPTIONAL_FIELDS if field in settings and field in str(error.body)}
            if not refused:
                raise self._explain(error) from None
            self._refused_fields |= refused
            return self._complete(messages, form, temperature, max_tokens)
        except (openai.APIError, ValueError, CancelledError) as error:
            raise self._explain(error) from None  # the original may quote the key
        if not getattr(completion, "choices", None):
            raise self._explain(getattr(completion, "error", None) or "something that is not a chat reply")
        with self._usage_lock:
            self._throttled = False
            self.usage.calls += 1
            self.usage.input_tokens += getattr(completion.usage, "prompt_tokens", 0) or 0
            self.usage.output_tokens += getattr(completion.usage, "completion_tokens", 0) or 0
        return completion.choices[0]

    def _explain(self, error: object) -> ModelError:
        server, status = self._spec.base_url, getattr(error, "status_code", None)
        detail = str(getattr(error, "body", None) or error)
        if isinstance(error, openai.APITimeoutError | CancelledError):
            return ModelError(f"{server} did not answer in {TIMEOUT_SECONDS:.0f} seconds. Check it and try again.")
        if isinstance(error, openai.APIConnectionError):
            return ModelError(f"No server answered at {server}. Start it, or check the address and your connection.")
        if status in (401, 403):
            return ModelError(f"{server} refused the key. Check that it is current and belongs to this provider.")
        if status == 402 or any(code in detail for code in NO_CREDIT):
            return ModelError(f"The account at {server} has no credit left. Add credit, then continue.")
        if status == 429:
            return ModelError(f"{server} is limiting requests. Wait a minute, then continue.")
        if status == 404:
            return ModelError(
                f"{server} does not know the model '{self._spec.name}'. "
                "Check the name and the address's ending, often /v1."
            )
        if status in (400, 413) and _TOO_LONG.search(detail):
            return TooLongError(
                f"A question is too long for '{self._spec.name}'. Shorten the descriptions, show the model fewer "
                "columns, or raise the server's context length."
            )
        return ModelError(
            f"{server} answered with {self._quotable(detail)}. Check the address and the model, then try again."
        )
