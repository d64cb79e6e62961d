"""Saved analyses and the work that runs on them."""
