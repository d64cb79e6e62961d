"""The rows in use, with imputed confounders and per-row effects."""

from collections.abc import Mapping

import pandas as pd

from proci_engine.analysis.result import Result
from proci_engine.confounders.adjustment import row_effects
from proci_engine.runtime.device import to_numpy

ROW_NUMBER = "row in file"


def augmented(result: Result) -> pd.DataFrame:
    """Every added column says in its name that it is imputed or modelled. The index is each row's number."""
    baseline, sample, accepted = result.baseline, result.baseline.sample, result.analysis.accepted
    imputed = result.imputer.confounders(accepted, sample.everyone)
    added = {
        f"{each.name} ({'scored from text' if each.scores else 'imputed'})": each.belief.distribution.display(
            to_numpy(imputed[each.name][0])
        )
        for each in accepted
    }
    added["effect, measured covariates (modelled)"] = to_numpy(row_effects(baseline, []))
    if accepted:
        added["effect, with confounders (modelled)"] = to_numpy(result.imputer.row_effects(accepted))
    added["chance of treatment (modelled)"] = to_numpy(baseline.nuisance.propensity)
    added["in the population (modelled)"] = to_numpy(baseline.population.rows).astype(int)
    return with_columns(sample.table.frame.loc[sample.row_ids], added)


def with_columns(frame: pd.DataFrame, added: Mapping[str, object]) -> pd.DataFrame:
    fresh = pd.DataFrame({_unused(name, frame): values for name, values in added.items()}, index=frame.index)
    return pd.concat([frame, fresh], axis=1).rename_axis(_unused(ROW_NUMBER, frame))


def _unused(name: str, frame: pd.DataFrame) -> str:
    """The table may itself be an earlier export."""
    return _unused(f"new {name}", frame) if name in frame else name


def spreadsheet_csv(frame: pd.DataFrame, index_label: str | None) -> bytes:
    frame = frame.apply(lambda column: column if pd.api.types.is_numeric_dtype(column) else _as_text(column))
    frame.columns = pd.Index(_as_text(pd.Series(frame.columns)))
    return frame.to_csv(index=bool(index_label), index_label=index_label, float_format="%.15g").encode("utf-8-sig")


def _as_text(cells: pd.Series) -> pd.Series:
    """A leading apostrophe stops a spreadsheet from running a cell as a formula."""
    text = cells.astype("str")
    return text.mask(text.str[:1].isin(list("=+-@\t\r")) & pd.to_numeric(text, errors="coerce").isna(), "'" + text)
