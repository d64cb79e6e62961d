"""Estimators of the treatment effect, one family a file."""
