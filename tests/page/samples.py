"""Small files for the page, and numbers as it shows them."""

import numpy as np
import pandas as pd

CLASSES = ["VF", "F", "M", "L"]
PHONE = {"width": 360, "height": 740}


def predictions(classes, n):
    random = np.random.default_rng(0)
    truth = random.permutation(n) % len(classes)
    odds = np.exp(random.normal(size=(n, len(classes))) + 2 * np.eye(len(classes))[truth])
    frame = pd.DataFrame(odds / odds.sum(axis=1, keepdims=True), columns=classes)
    frame.insert(0, "pred", frame.idxmax(axis=1))
    frame.insert(0, "obs", np.array(classes)[truth])
    return frame.assign(Resample=[f"Fold{row % 10 + 1:02}" for row in range(n)])


def saved(path, content):
    text = content if isinstance(content, str) else content.to_csv(index=False)
    path.write_text(text, encoding="utf-8")
    return path


def shown(*values):
    """To three decimals, halves upwards as a browser rounds them."""
    return [f"{value + 1e-12:.3f}" for value in values]
