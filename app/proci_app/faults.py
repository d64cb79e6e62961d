"""What a page shows when it cannot go on: the cause, and a way on."""

import streamlit as st

from proci_app.text import plain
from proci_engine.runtime.errors import DamagedError, ProciError
from proci_engine.runtime.memory import explaining_memory


def show_fault(error: Exception) -> bool:
    """Also for faults in callbacks and fragments. Says whether it was one that ProCI can explain."""
    try:
        with explaining_memory():
            raise error
    except ProciError as fault:
        st.error(plain(str(fault)), icon=":material/error:")
        if isinstance(fault, DamagedError):
            from proci_app.widgets import repair  # the first screen must not wait for the engine

            repair.offer(fault.analysis_id)
        st.page_link("screens/start.py", label="Back to start", icon=":material/home:")
        return True
    except Exception:  # Streamlit has logged it, and shows its type
        return False
