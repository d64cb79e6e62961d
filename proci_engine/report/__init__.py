"""Sentences, figures and exports."""
