"""Evidently and NannyML, each run by a Python of its own: `monitoring.py PEER FILE`.

Neither is in the lock file. The seconds include reading the Parquet file, but not the imports.
"""

import json
import sys
import time

import pandas as pd


def evidently(path):
    """Its default drift test for each column, without the preset's plots."""
    from evidently import Report
    from evidently.metrics import DriftedColumnsCount

    start = time.perf_counter()
    table = pd.read_parquet(path)
    reference, current = (part.drop(columns="month") for _, part in table.groupby("month"))
    (counted,) = Report([DriftedColumnsCount()]).run(current, reference).dict()["metrics"]
    return {"seconds": time.perf_counter() - start, "n_drifted": counted["value"]["count"]}


def nannyml(path):
    from nannyml import CBPE

    names = {"roc_auc": "roc_auc_score", "f1": "f1_score", "accuracy": "accuracy_score"}
    start = time.perf_counter()
    table = pd.read_parquet(path)
    estimator = CBPE(
        metrics=list(names),
        y_pred_proba="predicted_probability",
        y_pred="prediction",
        y_true="employed",
        problem_type="classification_binary",
        chunk_size=5000,
    )
    estimator.fit(table[table.chunk < 0])
    later = table[table.chunk >= 0].drop(columns="employed").reset_index(drop=True)
    found = estimator.estimate(later).filter(period="analysis").to_df()
    estimates = {ours: found[theirs]["value"].tolist() for theirs, ours in names.items()}
    return {"seconds": time.perf_counter() - start, "estimates": estimates}


if __name__ == "__main__":
    peer, path = sys.argv[1:]
    print(json.dumps({"evidently": evidently, "nannyml": nannyml}[peer](path)))
