"""A GPI result in plain words. The page, the report and the command all show these."""

from dataclasses import dataclass

from proci_engine.analysis.gpi_result import GpiResult
from proci_engine.data.columns import listing
from proci_engine.data.filters import describe_filter
from proci_engine.data.sample import Sample
from proci_engine.gpi.contests import Pairing
from proci_engine.gpi.curve import Curve
from proci_engine.gpi.effect import Effect
from proci_engine.gpi.pairs import Ranking
from proci_engine.gpi.plain import Interval
from proci_engine.report.phrases import Phrases, number, ratio

POOLINGS = {"both": "last token and mean", "last": "last token", "mean": "mean over tokens"}


@dataclass(frozen=True)
class GpiPhrases:
    result: GpiResult

    @property
    def content(self) -> str:
        study = self.result.analysis.study
        return "text" if study.text else "image" if study.image else ""

    @property
    def say(self) -> Phrases:
        assert isinstance(self.result.fitted.data, Sample)
        return Phrases(self.result.fitted.data)

    @property
    def method(self) -> str:
        return f"Adjusted for the {self.content}" if self.content else "Doubly robust"

    @property
    def question(self) -> str:
        if isinstance(self.result.found, Ranking):
            return "Which category wins?"
        return f"Does {self.say.treatment} change {self.say.outcome}?"

    def figure(self, value: float) -> str:
        if isinstance(self.result.found, Ranking):
            return f"{round(value, 2) + 0.0:+.2f}".replace("-", "\u2212")
        return self.say.figure(value)

    def amount(self, value: float) -> str:
        return self.figure(value) if isinstance(self.result.found, Ranking) else self.say.amount(value)

    def ends(self, found: Interval) -> str:
        return f"{self.figure(found.low)} to {self.figure(found.high)}"

    def estimate(self, found: Interval) -> str:
        return f"{self.amount(found.estimate)} (95% interval {self.ends(found)})"

    @property
    def assumption(self) -> str:
        if not self.content:
            return "If nothing unmeasured matters"
        covariates = " and the covariates" if self.result.fitted.data.x.shape[1] else ""
        return f"If nothing matters beyond what was learnt from the {self.content}s{covariates}"

    @property
    def answer(self) -> str:
        found, [*_, first] = self.result.found, self.result.estimates
        if isinstance(found, Ranking):
            return self._ranked(found)
        say = self.say
        cause = say.treatment + (f" (against {say.sample.arms[0]})" if say.sample.arms else "")
        if isinstance(found, Curve):
            unit = say.unit_of(str(say.sample.study.treatment))
            cause = f"moving {cause} from {number(found.step[0])} to {number(found.step[1])} {unit}".strip()
        outcome = f"the chance of {say.outcome}" if say.sample.binary else say.outcome
        if self.result.entangled:
            return (
                f"No effect can be given: {say.treatment} is so bound up with the rest of the {self.content} that the "
                f"difference of {self.amount(first.estimate)} could be due to either."
            )
        if isinstance(found, Effect) and found.role == "treatment" and not found.separable:
            return (
                f"No overall effect can be given: {say.treatment} cannot be separated from the rest of the "
                f"{self.content}. For {self.population} it would be {self.estimate(first)}, "
                "which is not to be relied on."
            )
        claim = f"{cause} {'raises' if first.low > 0 else 'lowers'} {outcome}"
        claim = f"it is unclear whether {cause} raises or lowers {outcome}" if first.low <= 0 <= first.high else claim
        return f"{self.assumption}, {claim}: the estimate is {self.estimate(first)}."

    def _ranked(self, found: Ranking) -> str:
        ranked = sorted(
            zip(self.result.estimates, found.contests.categories, strict=True), key=lambda pair: pair[0].estimate
        )
        (worst, last), (best, first) = ranked[0], ranked[-1]
        if best.low <= 0 <= worst.high:
            return f"{self.assumption}, no category clearly does better or worse than the average."
        return (
            f"{self.assumption}, '{first}' ranks first and '{last}' last: where the rest is alike, the one has "
            f"about {ratio(best.estimate - worst.estimate)} times the other's odds of winning."
        )

    @property
    def population(self) -> str:
        found = self.result.found
        if isinstance(found, Ranking):
            return f"all {len(found.contests.items):,} {self.content}s"
        return found.baseline.population.description if isinstance(found, Effect) else f"all {len(found.sample):,} rows"

    @property
    def table(self) -> list[dict[str, str]]:
        found, result = self.result.found, self.result
        if not isinstance(found, Ranking):
            rows = {self.method: result.estimates[0], **result.plain}
            return [
                {"Method": name, "Estimate": self.amount(each.estimate), "95% interval": self.ends(each)}
                for name, each in rows.items()
            ]
        return [
            {
                "Category": found.contests.categories[place],
                self.method: self.figure(each.estimate),
                "95% interval": self.ends(each),
                "Dropout interval": self.ends(found.dropout[place]),
                **{name: self.figure(plain.intervals[place].estimate) for name, plain in found.plain.items()},
            }
            for place, each in sorted(enumerate(result.estimates), key=lambda pair: -pair[1].estimate)
        ]

    @property
    def caption(self) -> str:
        found = self.result.found
        if isinstance(found, Ranking):
            return (
                f"Log odds of winning against the average category, over {self.population}. The 95% intervals are from "
                "refitting. The dropout intervals are the published method's, and carry no guarantee."
            )
        if isinstance(found, Curve):
            return (
                "The mean outcome if every row had each amount, from the 5th to the 95th percentile. The darker "
                "band is each point's 95% interval, and the lighter one holds the whole curve at once. The estimates "
                f"compare {number(found.step[1])} with {number(found.step[0])}."
            )
        measured = found.baseline.measured
        whose = f"The effect is for {self.population} ({measured.estimand.upper()})"
        return "; ".join(filter(None, (whose, self.say.risks(measured)))) + "."

    @property
    def assumptions(self) -> list[str]:
        analysis, content = self.result.analysis, self.content
        within = analysis.gpi.role == "treatment" or analysis.gpi.pairing
        by_role = (
            f"The treatment is a feature of the {content} that could be changed while the rest stays as it is. "
            "Whatever always comes with it counts as part of it."
            if within
            else f"Each {content} was made before treatment began."
        )
        units = f"clusters of {analysis.study.cluster}" if analysis.study.cluster else "rows"
        return [
            *([by_role] if content else []),
            *(["Every covariate was settled before treatment began."] if analysis.study.covariates else []),
            "Nothing else drove both treatment and outcome. No test here can confirm that.",
            f"One row's treatment did not change another's outcome, and {units} are independent.",
        ]

    @property
    def data(self) -> dict[str, str]:
        result, study, settings = self.result, self.result.analysis.study, self.result.analysis.gpi
        pairing = settings.pairing or Pairing()
        return {
            "Rows": f"{len(result.fitted.data):,} used, of {len(result.table.frame):,} in the table",
            "Text or image": " and ".join(filter(None, (study.text, study.image, pairing.content))),
            "Treatment": " and ".join(filter(None, (study.treatment, pairing.treatment))),
            "Outcome": str(study.outcome),
            "Covariates": listing(list(study.covariates), 50),
            "Cluster": study.cluster or "",
            "Filters": "; ".join(describe_filter(rule) for rule in study.filters),
        }

    @property
    def reading(self) -> str:
        """The model, and what was taken from it."""
        analysis, known = self.result.analysis, self.result.representation
        if known is None:
            return "none"
        settings = analysis.gpi
        how = f"{known.image_size} pixels square" if known.image_size else POOLINGS[settings.pooling]
        tuned = f"; tuned over {settings.trials} trials" if settings.trials else ""
        return f"{settings.model_for(analysis.study)} ({how}; {known.vectors.shape[1]:,} numbers each{tuned})"
