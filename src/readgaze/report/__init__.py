"""Plots and HTML pages, which open with no network."""
