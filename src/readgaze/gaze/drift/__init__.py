"""Drift correction: which line each fixation was meant for."""

from readgaze.gaze.drift.assigning import assign_lines

__all__ = ["assign_lines"]
