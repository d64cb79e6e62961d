"""The default local model: time to a first card, and its directions on cases that the prompts were not tuned on."""

from collections import Counter
from functools import partial

from benchmarks.timing import timed
from proci_engine import run
from proci_engine.analysis.catalogue import example_file
from proci_engine.analysis.examples import describe_example
from proci_engine.confounders import prompts
from proci_engine.confounders.answers import ask, direction_of, selection_direction
from proci_engine.confounders.naming import History
from proci_engine.confounders.prompts import Contrast, Target
from proci_engine.confounders.proposals import propose
from proci_engine.llm.local import LocalModel
from proci_engine.llm.providers import LOCAL_MODEL
from proci_engine.runtime.progress import Progress

# Model-labelled: for each study and target, the traits and whether each should raise (1) or lower (-1) it.
SIGNS = {
    ("Study: Older adults in England in 2015. Some had a flu vaccine.", Target("getting a flu vaccine", True)): [
        ("a fear of needles", "no fear of needles", -1),
        ("high trust in doctors", "low trust in doctors", 1),
        ("a long journey to the clinic", "a short journey to the clinic", -1),
        ("a chronic lung disease", "no chronic lung disease", 1),
    ],
    ("Study: Older adults in England in 2015. Some had a flu vaccine.", Target("dying within a year", True)): [
        ("severe frailty", "no frailty", 1),
        ("good physical fitness", "poor physical fitness", -1),
        ("heart failure", "no heart failure", 1),
        ("strong social ties", "weak social ties", -1),
    ],
    (
        "Study: Pupils in the United States. Some went to a private school.",
        Target("attending a private school", True),
    ): [
        ("wealthy parents", "poor parents", 1),
        ("highly ambitious parents", "unambitious parents", 1),
        ("a remote rural home", "an urban home", -1),
        ("unemployed parents", "employed parents", -1),
    ],
    ("Study: Pupils in the United States. Some went to a private school.", Target("the maths score", False)): [
        ("high ability", "low ability", 1),
        ("frequent absences", "rare absences", -1),
        ("a learning disability", "no learning disability", -1),
        ("many books at home", "few books at home", 1),
    ],
    (
        "Study: Customers of a streaming service. Some were sent a discount.",
        Target("cancelling the subscription", True),
    ): [
        ("high satisfaction", "low satisfaction", -1),
        ("money troubles", "no money troubles", 1),
        ("frequent technical problems", "rare technical problems", 1),
        ("strong brand loyalty", "weak brand loyalty", -1),
    ],
}
TREATMENTS = ("getting a flu vaccine", "attending a private school")


def main() -> None:
    model = LocalModel(LOCAL_MODEL, Progress())
    for name in ("jobs", "nhefs"):
        baseline = run(example_file(name, ".csv"), describe_example(name).study, rounds=0).baseline
        (card, _), seconds = timed(partial(propose, model, baseline, History(), Progress()))
        print(f"{name}: first card '{card.name}' in {seconds:.0f} s", flush=True)

    verdicts: Counter[str] = Counter()
    for (context, target), traits in SIGNS.items():
        for having, lacking, sign in traits:
            effect, association = ask(
                model,
                [word(context, Contrast(having, lacking), target) for word in (prompts.effect, prompts.association)],
                Progress(),
            )
            found = (
                selection_direction(association) if target.phrase in TREATMENTS else direction_of(effect, association)
            )
            verdict = ("undecided", "right", "wrong")[sign * found]
            verdicts[verdict] += 1
            if verdict != "right":
                print(f"{verdict}: {having} on {target.phrase}", flush=True)
    print(dict(verdicts))


if __name__ == "__main__":
    main()
