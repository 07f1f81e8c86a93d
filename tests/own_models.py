"""Models as a user would write them."""

import os
import time
from pathlib import Path

import numpy as np
import torch
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import ExtraTreesRegressor

import readgaze

trees = ExtraTreesRegressor(10, min_samples_leaf=3)


class Pooled(torch.nn.Module):
    def __init__(self, features):
        super().__init__()
        self.layers = torch.nn.Sequential(
            torch.nn.BatchNorm1d(features), torch.nn.Dropout(0.1), torch.nn.Linear(features, 1)
        )

    def forward(self, fixations, lengths):
        return self.layers(fixations.sum(dim=1) / lengths[:, None])


class Noted(RegressorMixin, BaseEstimator):
    """Takes its time, and leaves a line with its process id for each fit that it starts."""

    def __init__(self, shift=0.0):
        self.shift = shift

    def fit(self, x, y):
        with Path(os.environ["FIT_LOG"]).open("a") as log:
            print(os.getpid(), file=log)
        time.sleep(float(os.environ.get("FIT_SECONDS", 0)))
        self.slopes_ = np.linalg.lstsq(x[:, :8], y, rcond=None)[0]
        return self

    def predict(self, x):
        return x[:, :8] @ self.slopes_ + 4 + self.shift


noted = readgaze.OwnModel(Noted(), "noted", version="1")
