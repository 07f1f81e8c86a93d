"""The `default` model: how a reading differs from the usual one of that page, weighed by ridge regression."""

from dataclasses import asdict
from itertools import compress
from typing import Self

import numpy as np

from readgaze.arrays import Floats, Ints, ratio, sums
from readgaze.models.base import State
from readgaze.models.cases import Cases, Labels
from readgaze.models.features import FEATURES
from readgaze.models.link import Link, residuals
from readgaze.models.norms import Norms, centre_and_spread
from readgaze.models.ridge import fit_ridge
from readgaze.splits import codes, deal

INNER_FOLDS = 10
OUTLIER = 3.0  # standard deviations; a lost track should not dominate a prediction
HALF_TRUST = 20  # fixations at which a case's deviations count half
SLOPE_SCALE = 0.5  # a page's slopes are its noisiest features, so they are penalised more
PAGE_NOISE = 2.0  # what differs between pages with one label cannot predict it, and is penalised by this much more


class DefaultModel:
    """With only the speed features this is the `speed` baseline, and with none it is `no-gaze`."""

    def __init__(self, features: list[str]) -> None:
        self.features = features
        # The fixation count is gaze beyond total time, so a model of speed alone must not weight pages by it.
        self.uses_fixation_count = any(FEATURES[name].family != "speed" for name in features)

    def fit(self, cases: Cases, labels: Labels) -> Self:
        used, self.all_read = np.unique(cases.reading_rows()), cases.all_read
        values = cases.readings.features[np.ix_(used, self._columns())]
        varies = np.fmax.reduce(values) > np.fmin.reduce(values)
        self.features = list(compress(self.features, varies))
        values, pages = values[:, varies], cases.pages.take(used)
        self.norms = Norms.fit(values, pages, np.ones(len(used)))
        self.page_spread = centre_and_spread(values - self.norms.of(pages))[1]
        deviations = self._inputs(cases, used)
        self.centre, spread = centre_and_spread(deviations)
        self.spread = spread / self._emphasis()

        residual, x = residuals(cases, labels), self._scaled(deviations)
        inner = deal(_select_inner_groups(cases), INNER_FOLDS, np.random.default_rng(0))
        noisier = _spread_out(x, labels.unit, PAGE_NOISE)
        self.coefficients, held_out = fit_ridge(noisier, residual, labels.weights(), inner)
        self.link = Link.fit(cases, labels, residual, _spread_out(held_out[:, None], labels.unit, 1 / PAGE_NOISE)[:, 0])
        return self

    def predict(self, cases: Cases) -> Floats:
        deviations = self._inputs(cases, np.arange(cases.readings.keys.height))
        return self.link.predict(cases, (self._scaled(deviations) * self.coefficients).sum(axis=1))

    def weights(self) -> dict[str, float]:
        per_deviation = (self.coefficients * self._emphasis()).reshape(1 + self.all_read, -1).sum(0) * self.link.slope
        return dict(zip(self.features, per_deviation.tolist(), strict=True))

    def _emphasis(self) -> Floats:
        return np.tile([SLOPE_SCALE if FEATURES[name].is_slope else 1.0 for name in self.features], 1 + self.all_read)

    def _columns(self) -> Ints:
        return np.array([list(FEATURES).index(name) for name in self.features], np.int64)

    def _inputs(self, cases: Cases, known: Ints) -> Floats:
        """With `all_read`, each case also has its reader's deviations over the `known` readings.

        In training these are only the training readings, so that a held-out text stays unseen.
        """
        own = self._deviations(cases, cases.reading_rows(), cases.size)
        if not self.all_read:
            return own
        reader, text = (codes(cases.readings.keys[name]) for name in ("reader", "text"))
        wanted, place = np.unique(reader[cases.members[cases.first]], return_inverse=True)
        rows = known[np.isin(reader[known], wanted)]
        rows = rows[np.argsort(reader[rows], kind="stable")]
        texts = np.bincount(np.unique(np.column_stack([reader[rows], text[rows]]), axis=0)[:, 0])[wanted, None]
        whole = self._deviations(cases, rows, np.bincount(reader[rows])[wanted]) * texts / (texts + 1)
        return np.hstack([own, whole[place]])

    def _deviations(self, cases: Cases, rows: Ints, size: Ints) -> Floats:
        """The mean deviation from the norms in each run of `size` readings. A page with more fixations tells more."""
        deviations = cases.readings.features[np.ix_(rows, self._columns())] - self.norms.of(cases.pages.take(rows))
        scaled = np.clip(deviations / np.maximum(self.page_spread, 1e-9), -OUTLIER, OUTLIER)
        fixations = cases.readings.fixations[rows, None] if self.uses_fixation_count else np.ones((len(rows), 1))
        if len(rows) > len(size):
            starts, known = np.cumsum(size) - size, np.isfinite(scaled)
            weight = known * np.sqrt(fixations)
            total = np.add.reduceat(np.where(known, scaled, 0) * weight, starts)
            scaled = ratio(total, np.add.reduceat(weight, starts), np.nan)
            fixations = np.add.reduceat(fixations, starts)
        shrunken: Floats = scaled * (fixations / (fixations + HALF_TRUST)) if self.uses_fixation_count else scaled
        return shrunken

    def _scaled(self, deviations: Floats) -> Floats:
        """What a case does not tell is taken as usual."""
        return ratio(np.nan_to_num(deviations - self.centre), self.spread)

    def state(self) -> State:
        return vars(self) | {"norms": asdict(self.norms), "link": asdict(self.link)}

    def restore(self, state: State) -> Self:
        self.features, self.norms, self.all_read = state["features"], Norms(**state["norms"]), state["all_read"]
        self.link = Link(**state["link"] | {"base": Norms(**state["link"]["base"])})
        self.page_spread, self.coefficients = state["page_spread"], state["coefficients"]
        self.centre, self.spread = state["centre"], state["spread"]
        self.uses_fixation_count = state.get("uses_fixation_count", True)  # absent up to format version 4
        if len(self.coefficients) != sum(name in FEATURES for name in self.features) * (1 + self.all_read):
            raise ValueError("its weights do not fit its features")
        return self


def _select_inner_groups(cases: Cases) -> Ints:
    """Return the codes that tuning holds out together: the groups if they can fill INNER_FOLDS, else the readers."""
    names, group = np.unique(cases.keys["group"].to_numpy(), return_inverse=True)
    return group if len(names) >= INNER_FOLDS else cases.reader


def _spread_out(values: Floats, unit: Ints, factor: float) -> Floats:
    """The rows, `factor` times as far from the mean of their unit."""
    size = np.bincount(unit)
    if size.max() == 1:
        return values
    means = ratio(sums(unit, values, len(size)), size[:, None])[unit]
    return means + factor * (values - means)
