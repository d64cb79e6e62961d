"""Proposing confounders, and what follows from believing in them."""
