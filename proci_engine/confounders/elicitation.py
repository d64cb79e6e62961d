"""Asking a model about a named confounder until there is a belief."""

import re
from dataclasses import dataclass

from proci_engine.confounders import prompts
from proci_engine.confounders.anchors import Anchors
from proci_engine.confounders.answers import (
    Answer,
    ask,
    direction_of,
    range_of,
    selection_direction,
    signed,
    significant,
)
from proci_engine.confounders.belief import Belief, Confounder, Link, Strength
from proci_engine.confounders.distributions import (
    Bernoulli,
    Beta,
    Categorical,
    Distribution,
    LogNormal,
    Normal,
    Ordinal,
    Poisson,
)
from proci_engine.confounders.families.discrete import MAX_CATEGORIES
from proci_engine.confounders.naming import MAX_NAME_WORDS, words
from proci_engine.confounders.prompts import Contrast, Question, Target
from proci_engine.confounders.ranges import Range
from proci_engine.data.covariates import Feature
from proci_engine.data.sample import Sample
from proci_engine.data.study import without_unit
from proci_engine.llm.interface import LanguageModel
from proci_engine.runtime.progress import Progress

# What each option of a verbal scale stands for: option i spans edges i to i + 1.
RATE_EDGES = (0.02, 0.15, 0.4, 0.7)
SIZE_EDGES = (0.0, 0.6, 1.2, 1.8)  # multiples of the anchor covariate's strength
CLOSENESS_EDGES = (0.05, 0.2, 0.35, 0.55)  # correlations
# Yes or no is the plainest to judge, so another family needs a clear majority.
CATEGORICAL_SHARE, NORMAL_SHARE = 0.7, 0.5
SPECIAL_SHARE = 0.6  # and so does any amount other than a normal one
TYPICAL_COUNTS, TYPICAL_SHARES = (1, 3, 10), (0.2, 0.5, 0.8)
ATTEMPTS = 2
_PLAIN_PHRASE = re.compile(r"[^\W\d][\w'\u2019-]*( [\w'\u2019-]+){0,7}")


@dataclass(frozen=True)
class Interview:
    model: LanguageModel
    sample: Sample
    anchors: Anchors
    progress: Progress

    @property
    def context(self) -> str:
        return prompts.study_context(self.sample)

    def confounder(self, name: str) -> Confounder | None:
        """None if the model cannot say what its values mean; no direction could be read without that."""
        described = self._distribution(name)
        if described is None:
            return None
        distribution, contrasts = described
        belief, trait = self.belief(name, distribution, contrasts), contrasts[-1].having
        self._advance(0.75)
        strength = belief.strengths[-1]
        explanation = self._explanation(
            trait, list(zip(self._targets(), (strength.treatment, strength.outcome), strict=True))
        )
        return Confounder(name=name, explanation=explanation, meaning=trait, belief=belief, proposed_by="model")

    def belief(self, name: str, distribution: Distribution, contrasts: list[Contrast]) -> Belief:
        treatment, outcome = self._targets()
        self._advance(0.4)
        pulls = self._pulls(name, contrasts, treatment, distribution.typical_spread())
        self._advance(0.5)
        effects = self._effects(name, contrasts, outcome, distribution.typical_spread())
        self._advance(0.6)
        return Belief(
            distribution=distribution,
            strengths=[
                Strength(treatment=pull, outcome=effect, treatment_set_by="model", outcome_set_by="model")
                for pull, effect in zip(pulls, effects, strict=True)
            ],
            links=self._links(name, contrasts[-1]),
            distribution_set_by="model",
            links_set_by="model",
        )

    def outline(self, name: str) -> Confounder | None:
        """Its distribution and explanation, with no strengths."""
        described = self._distribution(name)
        if described is None:
            return None
        distribution, trait = described[0], described[1][-1].having
        self._advance(0.6)
        belief = without_strengths(distribution)
        explanation = self._explanation(trait, [(target, Range.exactly(0)) for target in self._targets()])
        return Confounder(name=name, explanation=explanation, meaning=trait, belief=belief, proposed_by="model")

    def _advance(self, fraction: float) -> None:
        self.progress.report(self.progress.message, fraction)

    def _ask(self, *questions: Question) -> list[Answer]:
        return ask(self.model, questions, self.progress)

    def _distribution(self, name: str) -> tuple[Distribution, list[Contrast]] | None:
        _, amount, kinds = self._ask(prompts.family(self.context, name))[0].mean(0)
        if kinds > CATEGORICAL_SHARE and (categorical := self._categorical(name)):
            first, *others = (f"{level} as their {name.lower()}" for level in categorical.levels)
            return categorical, [Contrast(other, first) for other in others]
        contrast = self._contrast(name)
        if contrast is None:
            return None
        if amount > NORMAL_SHARE and not contrast.lacking.startswith("no "):
            return self._amount(name), [contrast]
        return self.yes_or_no(contrast), [contrast]

    def yes_or_no(self, contrast: Contrast) -> Bernoulli:
        [rate] = self._ask(prompts.rate(self.context, contrast.having))
        return Bernoulli(rate=range_of(rate, RATE_EDGES))

    def _amount(self, name: str) -> Distribution:
        _, grade, count, skewed, share = self._ask(prompts.amount(self.context, name))[0].mean(0) > SPECIAL_SHARE
        if count or share:
            options, values = (prompts.COUNTS, TYPICAL_COUNTS) if count else (prompts.SHARES, TYPICAL_SHARES)
            [answer] = self._ask(prompts.typical(self.context, name.lower(), options))
            mean = significant(float(answer.mean(0) @ values))
            return Poisson(mean=mean) if count else Beta(mean=mean)
        return Ordinal() if grade else LogNormal() if skewed else Normal()

    def _contrast(self, name: str) -> Contrast | None:
        for attempt in range(ATTEMPTS):
            [reply] = self.model.generate([prompts.contrast_request(self.context, name, attempt)], self.progress)
            ends = [_bare_trait(end) for end in re.split(r" (?:versus|vs\.?) ", reply)]
            on_topic = {word[:4] for word in words(name)} & {word[:4] for word in words(reply)}
            if len(set(ends)) == len(ends) == 2 and all(ends) and on_topic:
                # "No support versus strong support" would put a double negative into every sentence.
                return Contrast(*(ends[::-1] if ends[0].startswith("no ") else ends))
        return None

    def _categorical(self, name: str) -> Categorical | None:
        [reply] = self.model.generate([prompts.categories_request(self.context, name)], self.progress)
        named = (
            re.sub(r"^(and |or |\d[.)] )", "", level.strip())
            for level in re.split(r"[;,]| (?:and|or) (?=[^,]*$)", reply)
        )
        levels = tuple(dict.fromkeys(filter(None, named)))[:MAX_CATEGORIES]
        if len(levels) < 3 or max(len(level.split()) for level in levels) > MAX_NAME_WORDS:
            return None
        [commonest] = self._ask(prompts.commonest(self.context, name.lower(), levels))
        # Being the most common says little about by how much, so the shares stay near even.
        return Categorical(
            levels=levels, shares=[significant(0.7 / len(levels) + 0.3 * share) for share in commonest.mean(0)]
        )

    def _targets(self) -> tuple[Target, Target]:
        """Treatment and outcome as phrases that fit in a sentence. A codebook's wording is put more plainly."""
        phrases = []
        for text, coded in (
            (prompts.treatment_text(self.sample), self.sample.arms),
            (prompts.outcome_text(self.sample), self.sample.event),
        ):
            phrase = without_unit(text)
            if not coded and (phrase.isupper() or not _PLAIN_PHRASE.fullmatch(phrase)):
                phrase = self.model.generate([prompts.short_phrase(self.context, text)], self.progress)[0] or phrase
            phrases.append(phrase)
        return Target(phrases[0], True), Target(phrases[1], self.sample.binary)

    def _pulls(self, name: str, contrasts: list[Contrast], target: Target, spread: float) -> list[Range]:
        """Asked only where the treatment is common. Asked what a trait causes, a small model pairs good with good."""
        anchor = self.anchors.treatment
        size, *answers = self._ask(
            prompts.size(self.context, name.lower(), target, self._phrase(anchor.feature)),
            *(prompts.association(self.context, each, target) for each in contrasts),
        )
        return [
            signed(range_of(size, SIZE_EDGES), selection_direction(each), anchor.strength / spread) for each in answers
        ]

    def _effects(self, name: str, contrasts: list[Contrast], target: Target, spread: float) -> list[Range]:
        """Direction, then size, for each contrast."""
        anchor = self.anchors.outcome
        wordings = [
            word(self.context, each, target) for each in contrasts for word in (prompts.effect, prompts.association)
        ]
        size, *answers = self._ask(
            prompts.size(self.context, name.lower(), target, self._phrase(anchor.feature)), *wordings
        )
        directions = map(direction_of, answers[::2], answers[1::2])
        return [signed(range_of(size, SIZE_EDGES), direction, anchor.strength / spread) for direction in directions]

    def _links(self, name: str, contrast: Contrast) -> list[Link]:
        features = self.anchors.influential
        closeness, *answers = self._ask(
            prompts.closeness(self.context, name.lower()),
            *(
                prompts.association(self.context, contrast, Target(self._phrase(each), each.two_valued))
                for each in features
            ),
        )
        size = range_of(closeness, CLOSENESS_EDGES)
        return [
            Link(column=feature.column, level=feature.level, correlation=signed(size, direction))
            for feature, direction in zip(features, map(direction_of, answers), strict=True)
            if direction
        ]

    def _explanation(self, trait: str, effects: list[tuple[Target, Range]]) -> str:
        """Written last, about the directions already given, so that the words and the sliders agree."""
        claims = [prompts.claim(trait, target, effect.direction) for target, effect in effects]
        reasons = self.model.generate([prompts.reason_request(self.context, claim) for claim in claims], self.progress)
        first, second = (
            f"{claim} because {why}." if why else f"{claim}." for claim, why in zip(claims, reasons, strict=True)
        )
        return f"{first} {second.replace(f'Having {trait}', 'It', 1)}"

    def _phrase(self, feature: Feature) -> str:
        meaning = self.sample.study.bare_meaning(feature.column)
        return meaning if feature.level is None else f"{meaning} being {feature.level}"


def without_strengths(distribution: Distribution) -> Belief:
    nothing = Strength(treatment=Range.exactly(0), outcome=Range.exactly(0))
    return Belief(distribution=distribution, strengths=[nothing] * distribution.contrasts, distribution_set_by="model")


def _bare_trait(text: str) -> str:
    trait = re.sub(r"^(people|those) (with )?", "", text.strip(" ,"))
    return re.sub(r"^without (an? )?", "no ", trait)
