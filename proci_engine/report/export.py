"""The rows in use, with imputed confounders and per-row effects, as CSV."""

from collections.abc import Sequence

import pandas as pd

from proci_engine.confounders.adjustment import row_effects
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.imputer import Imputer
from proci_engine.data.table import Table
from proci_engine.runtime.device import to_numpy


def augmented_csv(table: Table, imputer: Imputer, accepted: Sequence[Confounder]) -> bytes:
    baseline, sample = imputer.baseline, imputer.baseline.sample
    imputed = imputer.confounders(accepted, sample.everyone)
    added = {
        f"{each.name} (imputed)": each.belief.distribution.display(to_numpy(imputed[each.name][0])) for each in accepted
    }
    added["effect, measured covariates (modelled)"] = to_numpy(row_effects(baseline, []))
    if accepted:
        added["effect, with confounders (modelled)"] = to_numpy(imputer.row_effects(accepted))
    frame = pd.concat([table.frame.loc[sample.row_ids], pd.DataFrame(added, index=sample.row_ids)], axis=1)
    return spreadsheet_csv(frame, "row in file")


def spreadsheet_csv(frame: pd.DataFrame, index_label: str | None) -> bytes:
    frame = frame.apply(lambda column: column if pd.api.types.is_numeric_dtype(column) else _as_text(column))
    frame.columns = pd.Index(_as_text(pd.Series(frame.columns)))
    return frame.to_csv(index=bool(index_label), index_label=index_label, float_format="%.15g").encode("utf-8-sig")


def _as_text(cells: pd.Series) -> pd.Series:
    """A leading apostrophe stops a spreadsheet from running a cell as a formula."""
    text = cells.astype("str")
    return text.mask(text.str[:1].isin(list("=+-@\t\r")) & pd.to_numeric(text, errors="coerce").isna(), "'" + text)
