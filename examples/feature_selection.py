"""Choose features for a classifier, with `auto` and with random search at the same budget.

Each of the 64 pixels of scikit-learn's digits is a bit. A subset costs its error on a validation
set, plus a price for each pixel. A test set that neither search sees says whether the gain is
real. Pass a budget and a seed to change them.
"""

import sys

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import Ridge

import eda

PRICE = 0.003  # a pixel must remove this much error to be worth keeping

X, y = load_digits(return_X_y=True)
training, validation, test = np.array_split(np.random.default_rng(0).permutation(len(y)), 3)


def cost(bits, rows=validation):
    if not bits.any():
        return 0.9  # the error of a guess
    pixels = X[:, bits == 1]
    model = Ridge().fit(pixels[training], np.eye(10)[y[training]])  # one output for each digit
    return np.mean(model.predict(pixels[rows]).argmax(axis=1) != y[rows]) + PRICE * bits.sum()


def main(budget=300, seed=0):
    result = eda.minimize(cost, 64, budget=budget, seed=seed)
    guesses = np.random.default_rng(seed).integers(2, size=(budget, 64))
    subsets = {"all": np.ones(64), "random search": min(guesses, key=cost), "auto": result.x}
    print(f"{'':14}pixels  validation cost  test cost")
    for name, bits in subsets.items():
        print(f"{name:14}{bits.sum():6.0f}{cost(bits):17.3f}{cost(bits, test):11.3f}")
    if result.terms:
        strongest = [term for term in result.terms if term][:5]
        print(f"The pixels that matter most: {strongest} (R² = {result.r2:.2f})")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
