"""Yngve's and Frazier's scores, which are defined on constituency trees.

The tree is derived from the dependency parse: a word with dependents forms one flat phrase of itself and of them.
"""

import numpy as np
import polars as pl

from readgaze.arrays import Flags, Floats, Ints, path_ends, path_sums

CLAUSE_WEIGHT = 1.5


def yngve_depths(head: Ints) -> Ints:
    """For each token, how many constituents are still to come in the phrases that hold it."""
    here = np.arange(len(head))
    dependent = head != here
    tree = pl.DataFrame({"head": head, "dependent": dependent})
    later_sisters = tree.select(pl.col("dependent").cum_sum(reverse=True).over("head")).to_series().to_numpy() - 1
    waiting = np.where(dependent, later_sisters.astype(np.int64) + (head > here), 0)
    depths: Ints = path_sums(head, waiting) + np.bincount(head[head < here], minlength=len(head))
    return depths


def frazier_scores(head: Ints, heads_clause: Flags) -> Floats:
    """For each token, the phrases that begin with it."""
    here = np.arange(len(head))
    first = here.copy()
    np.minimum.at(first, head, here)
    phrases = np.unique(head[head != here])
    weights = np.where(heads_clause[phrases], CLAUSE_WEIGHT, 1.0)
    return np.bincount(path_ends(first)[phrases], weights, len(head)).astype(np.float64)
