import socket
from urllib.parse import urlsplit

import httpx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kentron import InputError
from kentron.explorer.requests import MOST_REQUEST_BYTES
from kentron.explorer.server import LocalServer
from tests.explorer.serving import lesson_on

GOOD = {"dataset": "worked-24", "columns": [0, 1], "scale": "raw", "added": [], "k": 3, "start": "random", "seed": 0}
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def client(served_examples):
    # The first run may have to compile its kernels.
    with httpx.Client(base_url=served_examples, trust_env=False, timeout=120) as client:
        yield client


def test_it_listens_on_loopback_and_refuses_other_host_names(client):
    assert client.base_url.host == "127.0.0.1"
    assert client.get("/", headers={"Host": "localhost:1234"}).status_code == 200
    for host in ("example.test", "127.0.0.1.example.test", ""):
        assert client.get("/", headers={"Host": host}).status_code == 400
        assert client.post("/scene", json=GOOD, headers={"Host": host}).status_code == 400


def test_it_refuses_every_request_without_the_whole_token(client):
    token = client.base_url.path.strip("/")
    assert len(token) >= 32
    for start in ("/", f"/{token[:-1]}/", f"/{token}0/", f"/{'0' * len(token)}/", "/é/", "/%ff/"):
        for method, path in [("GET", ""), ("POST", "scene"), ("POST", "best"), ("POST", "run")]:
            response = client.request(method, client.base_url.join(start + path), json=GOOD)
            assert response.status_code == 403
            assert "Open the whole address" in response.text
            assert token not in response.text


@pytest.mark.parametrize("path", ["/static/main.js", "/index.html", "/pyproject.toml", "/%2e%2e/server.py"])
def test_it_serves_no_file(client, path):
    assert client.get(path).status_code == 404


def test_it_refuses_what_a_form_on_another_site_could_send(client):
    assert client.post("/scene", content="{}", headers={"Content-Type": "text/plain"}).status_code == 415


def test_a_request_past_the_limit_is_refused_with_or_without_a_stated_length(client):
    body = b" " * (MOST_REQUEST_BYTES + 1)
    for content in (body, iter([body])):
        response = client.post("/run", content=content, headers=JSON)
        assert (response.status_code, response.text) == (413, "The request is over the limit of 65,536 bytes.")


def test_a_port_in_use_gets_one_sentence(served_examples):
    with pytest.raises(InputError, match="--port"):
        LocalServer(lesson_on(), urlsplit(served_examples).port)


def test_a_request_that_is_cut_short_logs_no_error(client, caplog):
    with socket.create_connection((client.base_url.host, client.base_url.port)) as connection:
        connection.sendall(
            f"POST {client.base_url.path}run HTTP/1.1\r\nHost: localhost\r\n".encode()
            + b"Content-Type: application/json\r\nContent-Length: 9\r\n\r\n{"
        )
    assert client.post("/run", json=GOOD).status_code == 200
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


numbers = st.integers(-2, 9) | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
anything = st.recursive(
    st.none() | st.booleans() | numbers | st.text(max_size=5), lambda inner: st.lists(inner, max_size=3)
)
points = st.lists(st.lists(numbers | st.floats(-1e100, 1e100), min_size=2, max_size=2), max_size=9)
plausible = st.fixed_dictionaries(
    {"scale": st.sampled_from(["raw", "z"]), "start": st.sampled_from(["placed", "best", "preset", "k-means++"])},
    optional={"added": points, "centers": points, "k": st.integers(0, 9), "swaps": st.integers(0, 2)},
)


@settings(max_examples=150)
@given(plausible, st.dictionaries(st.sampled_from([*GOOD, "centers"]), anything, max_size=1))
def test_any_fields_get_a_run_that_rises_only_at_a_swap_or_a_sentence(client, changes, damage):
    response = client.post("/run", json=GOOD | changes | damage)
    if response.status_code == 200:
        wcss = np.array(response.json()["wcss"])
        rises = np.flatnonzero(np.diff(wcss) > 1e-8 * wcss[0]) + 2
        assert set(rises) <= {swap["position"] for swap in response.json()["swaps"]}
    else:
        assert response.status_code == 400
        assert response.text.endswith(".")


@given(
    st.sampled_from(["/scene", "/best", "/run"]), st.binary() | st.sampled_from([b"[" * 60_000, b"9" * 9_000, b"NaN"])
)
def test_any_bytes_get_a_sentence(client, path, body):
    response = client.post(path, content=body, headers=JSON)
    assert response.status_code == 400
    assert response.text.endswith(".")
