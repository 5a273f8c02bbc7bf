"""Fill a monitor of a running service with a month of simulated traffic."""

import json
import sys
import time
from argparse import ArgumentParser, Namespace
from typing import Any

_DAY = 86_400_000
_DAYS = 30
_ROWS_A_DAY = 2000
_REGIONS = ["east", "north", "south", "west"]
_DEFINITION = {
    "task": "classification",
    "labels": [0, 1],
    "segments": ["region", "plan"],
    "features": ["income", "tenure"],
    "label_delay": "3d",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--url", help="the service (default http://127.0.0.1:8000)")


def run(arguments: Namespace) -> None:
    from app.settings import load_settings

    settings = load_settings()
    service = (arguments.url or f"http://127.0.0.1:{settings.port}").rstrip("/")
    token = settings.token.get_secret_value().strip() if settings.token else None
    predictions, actuals = simulate(now=int(time.time() * 1000))
    monitor = f"{service}/v1/monitors/demo"
    _send("PUT", monitor, _DEFINITION, token)
    _send("POST", f"{monitor}/predictions", predictions, token)
    _send("POST", f"{monitor}/actuals", actuals, token)
    print(
        f"The monitor 'demo' has {len(predictions['id']):,} simulated predictions, "
        f"{len(actuals['id']):,} of them labelled.\n"
        "The model has been getting worse in the region 'south' for twelve days.\n\n"
        f"  {service}/#monitors/demo\n"
        f"  {monitor}/series?metrics=roc_auc_score&step=1d&group_by=region\n\n"
        "For the last day its feature 'income' has been missing. No label shows that yet.\n\n"
        f"  {monitor}/drift?step=1d&columns=income,y_score\n"
        f"  {monitor}/series?metrics=roc_auc_score&step=6h&estimate=true"
    )


def simulate(now: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """Calibrated scores that slowly lose their meaning in one region. Labels take 1 to 3 days.

    On the last day the model lacks its main feature, and so is less sure of every row.
    """
    import numpy as np

    random = np.random.default_rng(0)
    n = _DAYS * _ROWS_A_DAY
    age = np.sort(random.uniform(0, _DAYS, n))[::-1]  # in days
    region = random.choice(_REGIONS, n)
    income, tenure = random.normal(size=(2, n))
    has_income = age > 1
    logit = -1 + 2.2 * income * has_income + 1.2 * tenure
    decay = np.clip((12 - age) / 9, 0, 0.85) * (region == "south")
    true_logit = (1 - decay) * logit + decay * random.normal(-1, 2.5, n)
    truth = random.logistic(size=n) < true_logit
    has_label = age > random.uniform(1, 3, n)
    ids = np.array([f"simulated-{row}" for row in range(n)])
    plan = random.choice(["free", "paid"], n, p=[0.7, 0.3])
    predictions = {
        "id": ids.tolist(),
        "timestamp": (now - age * _DAY).astype(np.int64).tolist(),
        "y_score": (1 / (1 + np.exp(-logit))).round(6).tolist(),
        "segments": {"region": region.tolist(), "plan": plan.tolist()},
        "features": {
            "income": [
                round(50_000 * 1.5**each) if is_known else None
                for each, is_known in zip(income.tolist(), has_income, strict=True)
            ],
            "tenure": (24 * 2**tenure).round().tolist(),
        },
    }
    return predictions, {"id": ids[has_label].tolist(), "y_true": truth[has_label].tolist()}


def _send(method: str, url: str, fields: dict[str, Any], token: str | None) -> None:
    from urllib.error import HTTPError
    from urllib.request import ProxyHandler, Request, build_opener

    headers = {"Authorization": f"Bearer {token}"} if token else {}
    try:
        request = Request(url, json.dumps(fields).encode(), headers, method=method)
        build_opener(ProxyHandler({})).open(request, timeout=120).close()
    except HTTPError as error:
        hint = "\nSet SCORELINE_TOKEN to the service's token." * (error.code == 401)
        answer = error.read(4000).decode(errors="replace")
        sys.exit(f"scoreline: {url} answered {error.code}: {answer}{hint}")
    except (OSError, ValueError) as error:
        sys.exit(f"scoreline: cannot reach {url} ({error}).\nRun `scoreline serve`, or give --url.")
