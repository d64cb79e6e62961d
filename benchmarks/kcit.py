"""KCIT against causal-learn: agreement and speed on Jobs."""

import pandas as pd

from benchmarks.timing import timed
from proci_engine import kcit
from proci_engine.analysis.catalogue import example_file
from proci_engine.analysis.examples import describe_example


def speed() -> None:
    from causallearn.utils.KCI.KCI import KCI_CInd

    jobs = pd.read_csv(example_file("jobs", ".csv"))
    y, t, z = (
        jobs[list(names)].to_numpy(float)
        for names in (["earnings_1978"], ["training"], describe_example("jobs").study.covariates)
    )
    kcit(y[:800], t[:800], z[:800])  # the first call pays for imports
    (reference, _), peer_seconds = timed(lambda: KCI_CInd().compute_pvalue(y, t, z))
    print(f"causal-learn KCI: p = {reference:.7f}, {peer_seconds:.1f} s")
    for method in ("exact", "auto"):
        result, seconds = timed(lambda method=method: kcit(y, t, z, method))  # type: ignore[misc]
        print(f"{method}: p = {result.p_value:.7f}, {seconds:.3f} s, {peer_seconds / seconds:.1f}x")


if __name__ == "__main__":
    speed()
