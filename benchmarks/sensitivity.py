"""Sensitivity against DoubleML and PySensemakr, where the methods coincide. Needs `pip install ".[benchmark]"`."""

import numpy as np
import sensemakr
import statsmodels.formula.api as smf
from doubleml import DoubleMLData, DoubleMLIRM
from doubleml.utils import DMLDummyClassifier, DMLDummyRegressor

from benchmarks.designs import COVARIATES, STUDY, simulate
from benchmarks.tables import print_table
from proci_engine import run
from proci_engine.analysis.catalogue import example_file
from proci_engine.analysis.examples import describe_example
from proci_engine.diagnostics.placement import covariate_places
from proci_engine.runtime.device import to_numpy


def against_doubleml() -> list[tuple[str, float, float]]:
    """On NHEFS, with both given ProCI's regressions."""
    result = run(example_file("nhefs", ".csv"), describe_example("nhefs").study, rounds=0)
    sample, nuisance = result.baseline.sample, result.baseline.nuisance
    fits = {"ml_g0": nuisance.outcomes[:, :1], "ml_g1": nuisance.outcomes[:, 1:], "ml_m": nuisance.balancing[:, None]}
    data = DoubleMLData.from_arrays(*map(to_numpy, (sample.x, sample.y, sample.t)))
    peer = DoubleMLIRM(data, DMLDummyRegressor(), DMLDummyClassifier(), normalize_ipw=True)
    peer.fit(external_predictions={"d": {name: to_numpy(values) for name, values in fits.items()}})
    theirs = peer.sensitivity_analysis(level=0.975).sensitivity_params
    return [
        ("DoubleML, NHEFS: estimate", result.measured.value, peer.coef[0]),
        ("robustness value", result.robustness.robustness_value, theirs["rv"][0]),
        ("that of the interval", result.robustness.robustness_value_interval, theirs["rva"][0]),
    ]


def against_sensemakr() -> list[tuple[str, float, float]]:
    """On a linear design with one effect for all rows, where least squares is right."""
    frame = simulate("linear", 5000, 0).frame
    result, model = run(frame, STUDY, rounds=0), smf.ols(f"y ~ t + {' + '.join(COVARIATES)}", frame).fit()
    numbers = {"se": float(model.bse["t"]), "dof": int(model.df_resid)}
    place = next(each for each in covariate_places(result.baseline) if each.name == "a")
    on_treatment = smf.ols(f"t ~ {' + '.join(COVARIATES)}", frame).fit()
    shares = [fit.tvalues["a"] ** 2 / (fit.tvalues["a"] ** 2 + fit.df_resid) for fit in (on_treatment, model)]
    bound = sensemakr.ovb_partial_r2_bound(
        r2dxj_x=float(shares[0]), r2yxj_dx=float(shares[1]), benchmark_covariates="a"
    )
    of_treatment, of_outcome = (float(bound[side].iloc[0]) for side in ("r2dz_x", "r2yz_dx"))
    value = sensemakr.robustness_value(t_statistic=float(model.tvalues["t"]), dof=numbers["dof"])
    return [
        ("PySensemakr, linear design: robustness value", result.robustness.robustness_value, np.ravel(value)[0]),
        ("a covariate's share of the outcome", place.of_outcome, of_outcome),
        (
            "the bias of a confounder as strong",
            place.bias,
            sensemakr.bias(of_treatment, of_outcome, se=numbers["se"], dof=numbers["dof"]),
        ),
    ]


if __name__ == "__main__":
    rows = [*against_doubleml(), *against_sensemakr()]
    print_table({"Figure": name, "ProCI": f"{ours:.4f}", "Peer": f"{theirs:.4f}"} for name, ours, theirs in rows)
