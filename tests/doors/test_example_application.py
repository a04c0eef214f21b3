"""The web application without a browser; tests/browser has one."""

import runpy
from pathlib import Path

import pytest

APP = Path(__file__).parents[2] / "examples" / "webapp" / "app.py"


@pytest.fixture(scope="module")
def client():
    return runpy.run_path(str(APP))["app"].test_client()


def test_the_endpoint_binds_values(client):
    script = "prior p ~ beta(1, 1); observe k of n; prob p <= 0.5"
    reply = client.post("/api/run", json={"script": script, "values": {"k": 4, "n": 18}})
    assert (reply.status_code, reply.json["answers"][0]["exact"]) == (200, "129813/131072")


@pytest.mark.parametrize("body", [[], {}, {"script": 1}, {"script": "1", "values": []}])
def test_a_request_of_another_shape_is_refused(client, body):
    assert client.post("/api/run", json=body).status_code == 400


@pytest.mark.parametrize(
    ("script", "words"),
    [('include "app.py"', "may not use files"), ("for k in 1..500 { print k }", "at most 200")],
)
def test_a_visitor_is_held_to_the_limits(client, script, words):
    reply = client.post("/api/run", json={"script": script})
    assert reply.status_code == 422
    assert words in reply.json["error"]["message"]
