"""Asking a model about a named confounder until there is a belief."""

import re
from dataclasses import dataclass

from proci_engine.confounders import prompts
from proci_engine.confounders.anchors import Anchors
from proci_engine.confounders.answers import ask, direction_of, range_of, signed, significant
from proci_engine.confounders.belief import Belief, Confounder, Link, Strength
from proci_engine.confounders.distributions import MAX_CATEGORIES, Bernoulli, Categorical, Distribution, Normal
from proci_engine.confounders.prompts import Contrast, Target
from proci_engine.data.covariates import Feature
from proci_engine.data.sample import Sample
from proci_engine.llm.interface import LanguageModel
from proci_engine.runtime.progress import Progress

# What each option of a verbal scale stands for: option i spans edges i to i + 1.
RATE_EDGES = (0.02, 0.15, 0.4, 0.7)
SIZE_EDGES = (0.1, 0.7, 1.3, 2.0)  # multiples of the anchor covariate's strength
CLOSENESS_EDGES = (0.05, 0.2, 0.35, 0.55)  # correlations
ATTEMPTS = 2
PLAIN_PHRASE = re.compile(r"[^\W\d][\w'\u2019-]*( [\w'\u2019-]+){0,7}")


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
        """None if the model cannot say what having it means; no direction could be read without that."""
        contrast = self._contrast(name)
        if contrast is None:
            return None
        targets = self._targets()
        distribution = self._distribution(name, contrast)
        contrasts, meaning = [contrast], contrast.having
        if isinstance(distribution, Categorical):
            first, *others = (f"{level} as their {name.lower()}" for level in distribution.levels)
            contrasts, meaning = [Contrast(other, first) for other in others], ""
        strengths = self._strengths(name, contrasts, targets, distribution.typical_spread())
        belief = Belief(
            distribution=distribution,
            strengths=strengths,
            links=self._links(name, contrasts[-1].having),
            distribution_set_by="model",
            links_set_by="model",
        )
        explanation = self._explanation(contrasts[-1].having, targets, strengths[-1])
        return Confounder(name=name, explanation=explanation, meaning=meaning, belief=belief, proposed_by="model")

    def _contrast(self, name: str) -> Contrast | None:
        for attempt in range(ATTEMPTS):
            [reply] = self.model.generate([prompts.contrast_request(self.context, name, attempt)], self.progress)
            ends = [re.sub(r"^(people|those) with ", "", end.strip(" ,")) for end in re.split(r" (?:versus|vs\.?) ", reply or "")]
            if len(set(ends)) == len(ends) == 2 and all(ends):
                # "No support versus strong support" would put a double negative into every question.
                return Contrast(*(ends[::-1] if ends[0].startswith("no ") else ends))
        return None

    def _targets(self) -> tuple[Target, Target]:
        """Treatment and outcome as phrases that fit in a sentence. A codebook's wording is put more plainly."""
        texts = [prompts.treatment_text(self.sample), prompts.outcome_text(self.sample)]
        phrases = {text: re.sub(r",? (in \D+|\([^)]*\))$", "", text) if ", in " in text or "(" in text else text for text in texts}
        coded = {texts[0]: self.sample.arms, texts[1]: self.sample.event}
        awkward = [
            text
            for text, phrase in phrases.items()
            if not coded[text] and (phrase.isupper() or not PLAIN_PHRASE.fullmatch(phrase))
        ]
        replies = self.model.generate([prompts.short_phrase(self.context, text) for text in awkward], self.progress)
        phrases |= {text: reply for text, reply in zip(awkward, replies, strict=True) if reply}
        return Target(phrases[texts[0]], True), Target(phrases[texts[1]], self.sample.binary)

    def _distribution(self, name: str, contrast: Contrast) -> Distribution:
        question = prompts.family(self.context, name, contrast)
        yes_no, amount, kinds = ask(self.model, {"family": question}, self.progress)["family"].mean(0)
        if kinds > yes_no + amount and (categorical := self._categorical(name)):
            return categorical
        if amount > yes_no:
            return Normal()
        answer = ask(self.model, {"rate": prompts.rate(self.context, contrast.having)}, self.progress)["rate"]
        return Bernoulli(rate=range_of(answer, RATE_EDGES))

    def _categorical(self, name: str) -> Categorical | None:
        [reply] = self.model.generate([prompts.categories_request(self.context, name)], self.progress)
        named = (re.sub(r"^(and|or) ", "", level.strip()) for level in re.split(r"[;,]", reply or ""))
        levels = tuple(dict.fromkeys(filter(None, named)))[:MAX_CATEGORIES]
        if len(levels) < 3:
            return None
        answer = ask(self.model, {"commonest": prompts.commonest(self.context, name, levels)}, self.progress)["commonest"]
        # Being the most common says little about by how much, so the shares stay near even.
        shares = 0.7 / len(levels) + 0.3 * answer.mean(0)
        return Categorical(levels=levels, shares=tuple(map(significant, shares)))

    def _strengths(
        self, name: str, contrasts: list[Contrast], targets: tuple[Target, Target], spread: float
    ) -> tuple[Strength, ...]:
        anchors = (self.anchors.treatment, self.anchors.outcome)
        questions: dict[tuple[int, Contrast | None], prompts.Question] = {}
        for side, (target, anchor) in enumerate(zip(targets, anchors, strict=True)):
            questions[side, None] = prompts.size(self.context, name.lower(), target, self._phrase(anchor.feature))
            questions |= {(side, contrast): prompts.direction(self.context, contrast, target) for contrast in contrasts}
        answers = ask(self.model, questions, self.progress)
        strengths = []
        for contrast in contrasts:
            treatment, outcome = (
                signed(range_of(answers[side, None], SIZE_EDGES), direction_of(answers[side, contrast]), anchor.strength / spread)
                for side, anchor in enumerate(anchors)
            )
            strengths.append(Strength(treatment=treatment, outcome=outcome, treatment_set_by="model", outcome_set_by="model"))
        return tuple(strengths)

    def _links(self, name: str, trait: str) -> tuple[Link, ...]:
        questions = {
            feature: prompts.link(self.context, trait, Target(self._phrase(feature), feature.two_valued))
            for feature in self.anchors.influential
        }
        directions = {feature: direction_of(answer) for feature, answer in ask(self.model, questions, self.progress).items()}
        if not any(directions.values()):
            return ()
        answer = ask(self.model, {"closeness": prompts.closeness(self.context, name.lower())}, self.progress)["closeness"]
        closeness = range_of(answer, CLOSENESS_EDGES)
        return tuple(
            Link(column=feature.column, level=feature.level, correlation=signed(closeness, direction))
            for feature, direction in directions.items()
            if direction
        )

    def _explanation(self, trait: str, targets: tuple[Target, Target], strength: Strength) -> str:
        """Written last, about the directions already given, so that the words and the sliders agree."""
        claims = [
            prompts.claim(trait, target, effect.direction)
            for target, effect in zip(targets, (strength.treatment, strength.outcome), strict=True)
        ]
        reasons = self.model.generate([prompts.reason_request(self.context, claim, 0) for claim in claims], self.progress)
        sentences = [f"{claim} because {why}." if why else f"{claim}." for claim, why in zip(claims, reasons, strict=True)]
        return " ".join([sentences[0], sentences[1].replace(f"Having {trait}", "It", 1)])

    def _phrase(self, feature: Feature) -> str:
        meaning = self.sample.study.meaning(feature.column)
        return meaning if feature.level is None else f"{meaning}: {feature.level}"
