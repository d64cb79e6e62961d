"""Every question put to a model. None holds a row of the table.

The recorded demos are keyed by this wording: after a change, record them again.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from proci_engine.data.sample import Sample
from proci_engine.llm.interface import Choice, Writing

DESCRIBED_COVARIATES = 40
FAMILIES = ("yes or no", "amount", "type")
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
        "Name what a variable records in a few words, leaving out codes and units.\n"
        '"1 if given the flu vaccine in 2019, else 0" records getting the flu vaccine\n'
        '"SYSTOLIC BP AT WEEK 12 (MMHG)" records systolic blood pressure\n'
        f'Now do: "{description}"'
    )
    return Writing(context, question, f'"{description}" records', 14)


def name_request(context: str, listed: Sequence[str], rejected: Sequence[tuple[str, str]], sample: int) -> Writing:
    lines = [f"Also covered: {'; '.join(listed)}."] if listed else []
    lines += [f"The analyst rejected {name}{f' because: {why}' if why else ''}. Avoid the like." for name, why in rejected]
    lines.append(
        "Name one more confounder that was not measured: a specific personal trait or circumstance, present before "
        "the treatment, that affects both the treatment and the outcome. Answer in two to four words."
    )
    return Writing(context, "\n".join(lines), "Unmeasured confounder:", 8, temperature=0.9, sample=sample)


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
    question = f'Name the three most common types of "{name}" here, in a word or two each, separated by semicolons.'
    return Writing(context, question, "Types:", 30)


def reason_request(context: str, claim: str, sample: int) -> Writing:
    question = f"Give one reason, in under twelve words: {claim}."
    return Writing(context, question, f"{claim} because", 32, temperature=0.7 if sample else 0.0, sample=sample)


def claim(trait: str, target: Target, direction: int) -> str:
    if target.binary:
        verb = ("could affect {}", "makes {} more likely", "makes {} less likely")[direction]
    else:
        verb = ("could affect {}", "tends to increase {}", "tends to decrease {}")[direction]
    return f"Having {trait} {verb.format(target.phrase)}"


def _both_orders(context: str, before: str, lead: str, options: tuple[str, ...], each: str = "{}") -> Question:
    def listed(order: Sequence[str], after: str) -> str:
        words = [each.format(option) for option in order]
        return f"{', '.join(words[:-1])} or {words[-1]}{after}"

    start, _, end = before.partition("\0")
    return [Choice(context, start + listed(order, end), lead, options) for order in (options, options[::-1])]


def direction(context: str, contrast: Contrast, target: Target) -> Question:
    """Three wordings, whose errors differ. In each, the second option means that the trait raises the target."""
    having, phrase = contrast.having, target.phrase
    quantity = f"the chance of {phrase}" if target.binary else phrase
    words, each = (("less", "more"), "{} common") if target.binary else (("lower", "higher"), "{}")
    greater = each.format(words[1])
    return [
        *_both_orders(context, f"Does having {having} \0 {quantity}?", f"Having {having} tends to", ("decrease", "increase")),
        *_both_orders(
            context,
            f"From general knowledge, is {phrase} \0 among people with {having} than among other people?",
            f"In general, among people with {having}, {phrase} is",
            words,
            each,
        ),
        *_both_orders(
            context,
            f"In which group is {phrase} {greater}: \0?",
            f"It is {greater} among people with",
            (contrast.lacking, having),
            "people with {}",
        ),
    ]


def size(context: str, name: str, target: Target, anchor: str) -> Question:
    return _both_orders(context, f"For {target.phrase}, compared with {anchor}, is {name} \0 important?", "It is", SIZES)


def family(context: str, name: str, contrast: Contrast) -> Question:
    question = (
        "Say how a factor is recorded.\n"
        "Asthma (asthma, no asthma): yes or no\n"
        "Debt (high debt, low debt): amount\n"
        "Blood group (group A, group B): type\n"
        f"Now choose \0 for: {name}"
    )
    return _both_orders(context, question, f"{name} ({contrast.having}, {contrast.lacking}):", FAMILIES)


def rate(context: str, trait: str) -> Question:
    return _both_orders(context, f"In this study, is having {trait} \0?", "It is", RATES)


def commonest(context: str, name: str, levels: tuple[str, ...]) -> Question:
    return _both_orders(context, f"In this study, which {name} is most common: \0?", "The most common is", levels)


def link(context: str, trait: str, covariate: Target) -> Question:
    words, each = (("less", "more"), "{} common") if covariate.binary else (("lower", "higher"), "{}")
    question = f'Among people with {trait}, is "{covariate.phrase}" \0 than usual?'
    return _both_orders(context, question, "It is", words, each)


def closeness(context: str, name: str) -> Question:
    return _both_orders(context, f"Is {name} \0 related to the variables already measured?", "It is", CLOSENESS)
