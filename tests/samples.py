"""Posts samples as Soda does, and reads back what was stored."""

import csv
import json
from pathlib import Path

from werkzeug.test import Client

from integration.config import Purpose, load_config
from integration.failed_rows.endpoint import Endpoint
from integration.failed_rows.store import SampleStore

TOKEN = "0f3c-only-for-tests"
LOCATION = "samples"
CHECK = "Every order has a customer"
PRIVATE = "private@shop.example"


def payload(columns=("id", "email"), rows=((1, PRIVATE),), **fields):
    schema = [{"name": name, "type": "text"} for name in columns]
    names = {"check_name": CHECK, "dataset": "orders", "datasource": "warehouse"}
    return {**names, "schema": schema, "rows": rows, "count": len(rows), **fields}


def sample_store(**settings):
    return SampleStore(load_config({"failed_rows": {"location": LOCATION, **settings}}, Purpose.SAMPLES))


def client(**settings):
    config = load_config({"failed_rows": {"location": LOCATION, "token": TOKEN, **settings}}, Purpose.SAMPLES)
    return Client(Endpoint(config.failed_rows, SampleStore(config)))


def post(body, **settings):
    """A dict goes as Soda Core 3 sends it: a JSON string that holds the JSON object."""
    data = json.dumps(json.dumps(body)) if isinstance(body, dict) else body
    return client(**settings).post(f"/?token={TOKEN}", data=data)


def files(pattern="*"):
    return sorted(path for path in Path(LOCATION).rglob(pattern) if path.is_file())


def table():
    (path,) = files("*.csv")
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def reason():
    (path,) = files("*_reason.jsonl")
    return json.loads(path.read_bytes())


def everything_stored():
    return "".join(f"{path}\n{path.read_text(encoding='utf-8')}" for path in files())
