"""The history paper's network: sigmoid layers trained by resilient backpropagation."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

Matrix = NDArray[np.float64]

PAPER_HIDDEN = (20,)
PAPER_ERROR = 0.01
MAX_EPOCHS = 2000
# Riedmiller and Braun's constants, but for the largest step: at their 50, sigmoids saturate.
FIRST_STEP, MIN_STEP, MAX_STEP, GROW, SHRINK = 0.1, 1e-6, 1.0, 1.2, 0.5


@dataclass(frozen=True)
class Training:
    """A trained network and how its training ended."""

    layers: list[Matrix]
    """Each (inputs + 1, outputs), with the biases in the last row."""
    epochs: int
    error: float


def activations(layers: Sequence[Matrix], X: Matrix) -> list[Matrix]:
    """The input, then each layer's output."""
    outputs = [X]
    for layer in layers:
        outputs.append(expit(outputs[-1] @ layer[:-1] + layer[-1]))
    return outputs


def error_and_gradients(
    layers: Sequence[Matrix], X: Matrix, targets: Matrix
) -> tuple[float, list[Matrix]]:
    """The mean squared error over people and outputs, and its gradient for each layer."""
    outputs = activations(layers, X)
    miss = outputs[-1] - targets
    upstream = 2 * miss / miss.size
    gradients = []
    for depth in reversed(range(len(layers))):
        delta = upstream * outputs[depth + 1] * (1 - outputs[depth + 1])
        gradients.append(np.vstack([outputs[depth].T @ delta, delta.sum(axis=0)]))
        upstream = delta @ layers[depth][:-1].T
    return float(np.mean(miss**2)), gradients[::-1]


def train_network(
    X: Matrix,
    targets: Matrix,
    hidden: Sequence[int] = PAPER_HIDDEN,
    target_error: float = PAPER_ERROR,
    max_epochs: int = MAX_EPOCHS,
    seed: int = 0,
) -> Training:
    """Train on (people, inputs) and one-hot (people, classes) until the error or the epoch limit.

    The variant is iRprop-: a weight whose gradient changes sign halves its step and sits one out.
    """
    random = np.random.default_rng(seed)
    sizes = pairwise([X.shape[1], *hidden, targets.shape[1]])
    layers = [random.normal(0, below**-0.5, (below + 1, above)) for below, above in sizes]
    steps = [np.full_like(layer, FIRST_STEP) for layer in layers]
    signs = [np.zeros_like(layer) for layer in layers]
    epochs = 0
    while True:
        error, gradients = error_and_gradients(layers, X, targets)
        if error <= target_error or epochs == max_epochs:
            return Training(layers, epochs, error)
        for layer, step, sign, gradient in zip(layers, steps, signs, gradients, strict=True):
            agreement = sign * np.sign(gradient)
            step *= np.select([agreement > 0, agreement < 0], [GROW, SHRINK], 1.0)
            step.clip(MIN_STEP, MAX_STEP, out=step)
            sign[:] = np.where(agreement < 0, 0, np.sign(gradient))
            layer -= sign * step
        epochs += 1
