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


@pytest.mark.parametrize("script", ['data d = "x.csv"', "unheard_of + 1"])
def test_hints_do_not_speak_of_the_applications_settings(client, script):
    hint = client.post("/api/run", json={"script": script}).json["error"]["hint"]
    assert "let " in hint
    assert "application" not in hint


def test_running_out_of_time_has_a_hint_for_the_visitor(client, monkeypatch):
    names = client.application.view_functions["page"].__globals__
    monkeypatch.setitem(names, "LIMITS", names["LIMITS"]._replace(seconds=0))
    assert "try a smaller model" in client.post("/", data={"script": "1 + 1"}).text


def test_a_failure_to_draw_is_an_error_on_the_page(client, monkeypatch):
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: 1 / 0)
    reply = client.post("/", data={"script": "1111 + 1\nprior p ~ beta(1, 1)\nplot p"})
    assert reply.status_code == 200
    assert "script:3:1" in reply.text
    assert "1112" in reply.text


@pytest.mark.parametrize(("size", "status"), [(300_000, 200), (4_000_000, 413)])
def test_a_large_paste_gets_the_page_with_a_reason(client, size, status):
    reply = client.post("/", data={"script": "7" * size})
    assert reply.status_code == status
    assert "limit" in reply.text and "200,000" in reply.text
    assert "<textarea" in reply.text
