"""From the starter's scores on held-out rows to a confidence, and to the least that is reported.

Scores and `right`, the answers that are no error, are (N, C), with the background class last.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import OptimizeResult, minimize
from scipy.special import softmax

# The least confidence is raised from the first of these until no more of the held-out video is named wrongly.
_LEAST_CONFIDENCE, _MOST_WRONG = 0.5, 0.025
# A look stands for a second, so to wait for more frames would only make a wave late. What one look showed,
# such as a sip, is reported for a second.
_TIMING = {"start_pace": 2.5, "linger_s": 0.4}
_TINY = 1e-12


def log_loss(scores: np.ndarray, right: np.ndarray, weights: np.ndarray) -> float:
    """Return the mean log loss of giving any right answer, at the sharpness and bias that suit it best."""
    return _fit(_answer_losses, scores, right, weights).fun


def calibration(scores: np.ndarray, right: np.ndarray) -> dict[str, Any]:
    """Return the fields of Head that turn scores into a confidence, and say when it is enough."""
    values = _fit(_confidence_losses, scores, right).x
    confidences, is_right = _leading(_probabilities(scores, values), right)
    least = max(float(np.quantile(confidences * ~is_right, 1 - _MOST_WRONG)), _LEAST_CONFIDENCE)
    fitted = {"sharpness": math.exp(values[0]), "background_bias": float(values[1]), "min_confidence": least}
    return fitted | _TIMING


def _probabilities(scores: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`values` are the logarithm of the sharpness, and the bias of the last class."""
    is_background = np.arange(scores.shape[1]) == scores.shape[1] - 1
    return softmax(np.exp(values[0]) * (scores + values[1] * is_background), axis=1)


def _fit(
    losses: Callable, scores: np.ndarray, right: np.ndarray, weights: np.ndarray | None = None
) -> OptimizeResult:
    def mean_loss(values: np.ndarray) -> float:
        return np.average(losses(_probabilities(scores, values), right), weights=weights)

    return minimize(mean_loss, [2.0, 0.0], method="BFGS")


def _leading(probabilities: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's highest probability of an activity, and whether that one is right."""
    leading = np.arange(len(right)), probabilities[:, :-1].argmax(axis=1)
    return probabilities[leading], right[leading]


def _answer_losses(probabilities: np.ndarray, right: np.ndarray) -> np.ndarray:
    return -np.log((probabilities * right).sum(axis=1) + _TINY)


def _confidence_losses(probabilities: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The squared error of the confidence."""
    return np.subtract(*_leading(probabilities, right)) ** 2
