"""A field for one end of a range of numbers or dates."""

from datetime import date
from typing import Any

import pandas as pd
import streamlit as st

from proci_engine.data.columns import is_dates


def show(label: str, column: pd.Series, value: float | date | None, **options: Any) -> None:
    if isinstance(value, date) or (value is None and is_dates(column)):
        st.date_input(label, value, date(1800, 1, 1), date(2200, 1, 1), format="YYYY-MM-DD", **options)
    else:
        st.number_input(label, value=value, step=1.0, format="%g", placeholder="No limit", **options)
