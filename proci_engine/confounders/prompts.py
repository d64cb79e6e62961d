"""Every question about a confounder as a whole. None holds a row of the table.

The recorded demos are keyed by this wording: after a change, record them again.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from proci_engine.data.sample import Sample
from proci_engine.llm.interface import Choice, Writing

DESCRIBED_COVARIATES = 40
THEMES = ("health", "family or friends", "personality", "past events", "habits", "surroundings")
FAMILIES = ("present or absent", "low to high", "several types")
AMOUNTS = ("a score", "a grade", "a count", "money or time", "a percentage")
COUNTS = ("one", "three", "ten")
SHARES = ("small", "about half", "large")
RATES = ("rare", "fairly common", "very common")
SIZES = ("less", "equally", "more")
CLOSENESS = ("weakly", "moderately", "strongly")

# A question, once for each order of its options: small models favour whichever they read first or last.
Question = list[Choice]


@dataclass(frozen=True)
class Contrast:
    """Two kinds of people, each as words that follow "people with"."""

    having: str
    lacking: str


@dataclass(frozen=True)
class Target:
    """Something a confounder may affect, as a noun phrase."""

    phrase: str
    binary: bool


def treatment_text(sample: Sample) -> str:
    text = sample.study.meaning(str(sample.study.treatment))
    return f"{text} being {sample.arms[1]} rather than {sample.arms[0]}" if sample.arms else text


def outcome_text(sample: Sample) -> str:
    text = sample.study.meaning(str(sample.study.outcome))
    return f"{text} being {sample.event}" if sample.event else text


def study_context(sample: Sample) -> str:
    study = sample.study
    # Past the limit, names alone keep the prompt short; repeats are still checked against every description.
    measured = [study.meaning(name) if i < DESCRIBED_COVARIATES else name for i, name in enumerate(study.covariates)]
    return (
        f"Study: {' '.join(study.introduction.split()) or 'An observational study.'}\n"
        f"Treatment: {treatment_text(sample)}\n"
        f"Outcome: {outcome_text(sample)}\n"
        f"Already measured: {'; '.join(measured)}."
    )


def short_phrase(context: str, description: str) -> Writing:
    question = (
        "Shorten each description to two to four words.\n"
        '"SYSTOLIC BP AT WEEK 12 (MMHG)" in short: blood pressure\n'
        '"GOT FLU SHOT BETWEEN VISIT 1 AND 2019, 1:YES, 0:NO" in short: getting a flu shot\n'
        f'Now do: "{description}"'
    )
    return Writing(context, question, f'"{description}" in short:', 14)


def name_request(
    context: str,
    listed: Sequence[str],
    rejected: Sequence[tuple[str, str]],
    theme: str | None,
    sample: int,
    temperature: float,
) -> Writing:
    lines = [f"Also covered: {'; '.join(listed)}."] if listed else []
    lines += [
        f"The analyst rejected {name}{f' because: {why}' if why else ''}. Avoid the like." for name, why in rejected
    ]
    lines.append(
        "Name one more confounder that was not measured: a specific personal trait or circumstance, present before "
        "the treatment, that affects both the treatment and the outcome. Answer in two to four words."
        + (f" If you can, make it about {theme}." if theme else "")
    )
    return Writing(context, "\n".join(lines), "Unmeasured confounder:", 8, temperature=temperature, sample=sample)


def contrast_request(context: str, name: str, sample: int) -> Writing:
    question = (
        "Give the two ends of a factor, briefly.\n"
        "Sleep: people with good sleep versus poor sleep\n"
        "Asthma: people with asthma versus no asthma\n"
        "Debt levels: people with high debt versus low debt\n"
        "Car ownership: people with a car versus no car\n"
        f"Now do: {name}"
    )
    return Writing(context, question, f"{name}: people with", 18, temperature=0.7 if sample else 0.0, sample=sample)


def categories_request(context: str, name: str) -> Writing:
    question = f"Name the three most common types of {name.lower()} here, in a word or two each."
    return Writing(context, question, f"Here, {name.lower()} has a few types, such as", 40)


def scope_request(context: str, name: str) -> Writing:
    question = f"What values does {name.lower()} take here? Give its lowest and highest, in a few words."
    return Writing(context, question, f"{name} ranges from", 24)


def reason_request(context: str, claim: str) -> Writing:
    return Writing(context, f"Give one reason, in under twelve words: {claim}.", f"{claim} because", 32)


def claim(trait: str, target: Target, direction: int) -> str:
    if target.binary:
        verb = ("could affect {}", "makes {} more likely", "makes {} less likely")[direction]
    else:
        verb = ("could affect {}", "tends to increase {}", "tends to decrease {}")[direction]
    return f"Having {trait} {verb.format(target.phrase)}"


def _both_orders(context: str, start: str, end: str, lead: str, options: tuple[str, ...], each: str = "{}") -> Question:
    """The question is `start`, the options, then `end`."""
    question = []
    for order in (options, options[::-1]):
        *others, last = (each.format(option) for option in order)
        question.append(Choice(context, f"{start} {', '.join(others)} or {last}{end}", lead, options))
    return question


def effect(context: str, contrast: Contrast, target: Target) -> Question:
    """For those who have the trait, then for those who lack it. The second option is always the upward one."""
    quantity = f"the chance of {target.phrase}" if target.binary else target.phrase
    return [
        choice
        for trait in (contrast.having, contrast.lacking)
        for choice in _both_orders(
            context, f"Does having {trait}", f" {quantity}?", f"Having {trait} tends to", ("decrease", "increase")
        )
    ]


def association(context: str, contrast: Contrast, target: Target) -> Question:
    """Laid out like `effect`."""
    words, each = (("less", "more"), "{} common") if target.binary else (("lower", "higher"), "{}")
    return [
        choice
        for trait in (contrast.having, contrast.lacking)
        for choice in _both_orders(
            context,
            f"From general knowledge, is {target.phrase}",
            f" among people with {trait} than among other people?",
            f"In general, among people with {trait}, {target.phrase} is",
            words,
            each,
        )
    ]


def size(context: str, name: str, target: Target, anchor: str) -> Question:
    return _both_orders(
        context, f"For {target.phrase}, compared with {anchor}, is {name}", " important?", "It is", SIZES
    )


def _by_example(context: str, task: str, examples: list[str], name: str, options: tuple[str, ...]) -> Question:
    return [
        Choice(context, "\n".join([task, *order, f"Now do: {name}"]), f"{name}:", options)
        for order in (examples, examples[::-1])
    ]


def family(context: str, name: str) -> Question:
    examples = ["Blood group: several types", "Debt level: low to high", "Asthma: present or absent"]
    return _by_example(context, "Say what values each factor takes.", examples, name, FAMILIES)


def amount(context: str, name: str) -> Question:
    examples = [
        "Savings: money or time",
        "Number of siblings: a count",
        "Optimism: a score",
        "Share of lessons attended: a percentage",
        "Tumour stage: a grade",
    ]
    return _by_example(context, "Say how each factor is measured.", examples, name, AMOUNTS)


def typical(context: str, name: str, options: tuple[str, ...]) -> Question:
    return _both_orders(context, f"In this study, is the typical {name}", "?", "It is typically", options)


def rate(context: str, trait: str) -> Question:
    return _both_orders(context, f"In this study, is having {trait}", "?", "It is", RATES)


def commonest(context: str, name: str, levels: tuple[str, ...]) -> Question:
    return _both_orders(context, f"In this study, which {name} is most common:", "?", "The most common is", levels)


def closeness(context: str, name: str) -> Question:
    return _both_orders(context, f"Is {name}", " related to the variables already measured?", "It is", CLOSENESS)
