"""How fragile the estimate is, in words."""

from proci_engine.analysis.result import Result
from proci_engine.diagnostics.placement import Place, covariate_places
from proci_engine.diagnostics.tipping import tipping_points
from proci_engine.report.phrases import Phrases

CONTOURS_SHOW = (
    "Each line is the measured estimate after one hidden confounder of that strength has pushed it towards zero. "
    "A numbered mark is a card on its own; a grey dot is a confounder as strong as a measured covariate."
)


def share(value: float) -> str:
    return "under 0.1%" if 0 < value < 0.0005 else f"{value:.1%}" if value < 0.1 else f"{value:.0%}"


def tipping_sentence(result: Result, say: Phrases) -> str:
    which = "adjusted" if result.answer_adjusted_by else "measured"
    return say.tipping(tipping_points(result.baseline, result.answer.value), which)


def robustness_sentence(result: Result) -> str:
    found = result.robustness
    interval = "its interval already includes zero"
    if found.robustness_value_interval:
        interval = f"{share(found.robustness_value_interval)} would bring its interval to zero"
    return (
        f"Confounders that explain {share(found.robustness_value)} of the remaining variation in both treatment and "
        f"outcome could erase the measured estimate; {interval}."
    )


def e_value_sentence(result: Result) -> str:
    found = result.robustness
    interval = f" ({found.e_value_interval:.2f} for its interval)" if found.e_value_interval > 1 else ""
    rough = "" if result.baseline.sample.binary else " For an outcome that is an amount, this is approximate."
    return (
        f"A confounder could explain the measured estimate away with risk ratios of {found.e_value:.2f} on both "
        f"treatment and outcome{interval}, but not with smaller ones.{rough}"
    )


def benchmark_sentence(result: Result, say: Phrases) -> str:
    strongest, size = covariate_places(result.baseline)[0], abs(result.measured.value)
    enough = "enough" if strongest.bias >= size else "not enough"
    return (
        f"One as strong as the strongest measured covariate, {say.name(strongest.name)}, could move it by "
        f"up to {say.amount(strongest.bias, signed=False)}: {enough} to erase it."
    )


def place_rows(places: list[Place], say: Phrases) -> list[dict[str, str]]:
    """Cards are numbered as on the plot."""
    return [
        {
            "Confounder": f"As strong as {say.name(each.name)}"
            if each.standing == "measured"
            else f"{number}. {each.name}",
            "Standing": each.standing,
            "Of treatment": share(each.of_treatment),
            "Of outcome": share(each.of_outcome),
            "Moves the estimate": _move(each, say),
        }
        for number, each in enumerate(places, start=1)
    ]


def _move(place: Place, say: Phrases) -> str:
    if place.direction and place.standing != "measured":
        return say.amount(place.direction * place.bias)
    return f"{'up to' if place.standing == 'measured' else 'about'} {say.amount(place.bias, signed=False)} either way"


def share_rows(shares: dict[str, float], say: Phrases) -> list[dict[str, str]]:
    """Percentages only where all push one way: of a shift whose parts cancel, they would mislead."""
    total = sum(shares.values())
    one_way = abs(total) > max(0.95 * sum(map(abs, shares.values())), 1e-6 * say.spread)
    return [
        {"Confounder": name, "Shift": say.amount(shift)}
        | ({"Share": f"{round(100 * shift / total)}%"} if one_way else {})
        for name, shift in (shares | {"All together": total}).items()
    ]
