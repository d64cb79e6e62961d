"""Checks on how far a result can be trusted."""
