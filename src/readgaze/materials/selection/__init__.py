"""Choosing varied paragraphs from a larger set."""
