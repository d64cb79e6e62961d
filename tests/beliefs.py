from proci_engine import Belief, Bernoulli, Confounder, Range, Strength


def as_range(value):
    return Range(low=value[0], high=value[1]) if isinstance(value, tuple) else Range.exactly(value)


def confounder(treatment, outcome, distribution=None, name="u", links=()):
    """A number or (low, high) for each strength, or a list of them for the categories."""
    pairs = zip(treatment, outcome, strict=True) if isinstance(treatment, list) else [(treatment, outcome)]
    strengths = [Strength(treatment=as_range(pull), outcome=as_range(effect)) for pull, effect in pairs]
    distribution = distribution or Bernoulli(rate=Range.exactly(0.4))
    return Confounder(name=name, belief=Belief(distribution=distribution, strengths=strengths, links=links))
