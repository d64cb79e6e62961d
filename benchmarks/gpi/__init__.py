"""The measurements of GPI."""
