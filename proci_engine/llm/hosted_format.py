"""Putting a request to a chat server as JSON, and checking what comes back."""

import json
import re
from typing import Any

from proci_engine.llm.interface import END_OF_LINE, Choice, Comparison, Reply, Writing

Single = Writing | Choice | Comparison  # sent one to a call

UNSURE = "unsure"
NO_MATCH = "none of these"
CHARACTERS_PER_TOKEN = 10
_THINKING = re.compile(r"^.*</think(?:ing)?>", re.DOTALL)
_FENCE = re.compile(r"^```(?:json)?|```$")


def options_of(request: Single) -> tuple[str, ...] | None:
    if isinstance(request, Choice):
        return (*request.options, UNSURE)
    return tuple(dict.fromkeys((*request.known, NO_MATCH))) if isinstance(request, Comparison) else None


def prompt_for(request: Single) -> str:
    options = json.dumps(options_of(request), ensure_ascii=False)
    form = 'Reply with JSON only, in the form {"answer": "..."}.'
    if isinstance(request, Comparison):
        question = f'Which of these, if any, is the same variable as "{request.phrase}" in other words? {options}'
        return f"{question}\n{form} The answer must be one entry of that list."
    if isinstance(request, Choice):
        return f"{request.context}\n\n{request.question}\n{form} The answer must be one of {options}."
    return (
        f'{request.context}\n\n{request.question}\n{form} The answer is one line that completes: "{request.lead} ..."'
    )


def response_format(request: Single) -> dict[str, Any]:
    options = options_of(request)
    answer = {"type": "string"} if options is None else {"type": "string", "enum": list(options)}
    return json_format(json_object(answer=answer))


def json_object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def json_format(schema: dict[str, Any]) -> dict[str, Any]:
    return {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": schema}}


def unwrapped(content: str) -> str:
    """Without the thinking and the code fence that some models put around their JSON."""
    return _FENCE.sub("", _THINKING.sub("", content).strip()).strip()


def parse_reply(request: Single, content: str) -> Reply | None:
    """None if the reply is not a whole, valid answer."""
    answer = _answer_in(unwrapped(content))
    if not answer:
        return None
    if isinstance(request, Writing):
        line = re.sub(rf"^{re.escape(request.lead)}\s*", "", answer, flags=re.IGNORECASE).strip(" .")
        line = END_OF_LINE.split(line.strip('"'), maxsplit=1)[0].strip()
        return line if len(line) <= CHARACTERS_PER_TOKEN * request.max_tokens else ""
    picked = [option for option in options_of(request) or () if option.casefold() == answer.strip(' ."').casefold()]
    if not picked:
        return None
    if isinstance(request, Comparison):
        return [float(phrase == picked[0]) for phrase in request.known]
    return [1 / len(request.options) if picked[0] == UNSURE else float(o == picked[0]) for o in request.options]


def _answer_in(text: str) -> str | None:
    if "{" not in text:
        return None if text == "null" or text.startswith("<") else text  # a server that ignores the schema
    try:
        answer = json.JSONDecoder().raw_decode(text, text.index("{"))[0].get("answer")
    except ValueError:
        return None
    return answer.strip() if isinstance(answer, str) else None
