"""What Grafana and its Infinity data source do with a query, as their sources have it."""

import json
import re
import subprocess
from urllib.parse import quote

import yaml

from tests.monitors.support import DAY, now, ok
from tests.support import ROOT, program

FOLDER = ROOT / "deploy/grafana"
DASHBOARD = json.loads((FOLDER / "monitor.json").read_text())

_FORMATS = {None: str, "percentencode": lambda value: quote(value, safe="")}


def interpolated(text, variables):
    """A format applies to every value, the custom one for "All" included."""
    known = variables | {"__timeFrom": now() - 30 * DAY, "__timeTo": now(), "__rate_interval": "1m"}
    pattern = r"\$\{?(\w+)(?::(\w+))?\}?"
    return re.sub(pattern, lambda found: _FORMATS[found[2]](known[found[1]]), text)


def rows_of(http, query, variables):
    """Variables are replaced in the address and the root selector, and not in column selectors."""
    source = yaml.safe_load((FOLDER / "datasources.yml").read_text())["datasources"][0]
    path = interpolated(query["url"], variables).removeprefix(*source["jsonData"]["allowedHosts"])
    assert path.startswith("/")
    found = ok(http.get(path, headers={"Authorization": "Bearer read"}))
    if query["root_selector"]:
        assert query["parser"] == "jq-backend"
        found = _jq(interpolated(query["root_selector"], variables), found)
    rows = found if isinstance(found, list) else [found]
    if not query["columns"]:
        return rows
    return [{each["text"]: _cell(row, each) for each in query["columns"]} for row in rows]


def choices(http, **picked):
    """Each variable's value, once the dashboard has opened and a user has picked these."""
    chosen = {}
    for variable in DASHBOARD["templating"]["list"]:
        name = variable["name"]
        options = _options(http, variable, chosen)
        chosen[name] = picked.get(name, options[0])
        assert chosen[name] in options
    return chosen


def _options(http, variable, chosen):
    if variable["type"] == "custom":
        return variable["query"].split(",")
    rows = rows_of(http, variable["query"]["infinityQuery"], chosen)
    assert rows, "Infinity throws where a variable has no rows."
    values = [row["__value"] for row in rows]
    return [variable["allValue"], *values] if variable.get("includeAll") else values


def _jq(selector, document):
    command = [program("gojq"), selector]
    return json.loads(subprocess.check_output(command, input=json.dumps(document).encode()))


def _cell(row, column):
    value = row[column["selector"]]
    assert value is None or type(value) in ((int, float) if column["type"] == "number" else (str,))
    return value
