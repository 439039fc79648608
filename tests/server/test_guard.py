"""Other machines and other websites are kept out."""

import psutil
import pytest

ASK = "/sparql?query=ASK{}"


def test_it_listens_on_loopback_only(plain):
    sockets = psutil.Process(plain.process.pid).net_connections()
    assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


@pytest.mark.parametrize("host", ["localhost", "LocalHost:81", "127.0.0.1:9", "[::1]:8000"])
def test_loopback_names_are_answered(plain, host):
    assert plain.http.get(ASK, headers={"host": host}).json()["boolean"]


@pytest.mark.parametrize("path", [ASK, "/", "/predict"])
@pytest.mark.parametrize(
    "headers",
    [
        {"host": "site.example"},
        {"host": "localhost.site.example"},
        {"host": "localhost:80@site.example"},
        {"host": "192.0.2.1"},
        {"origin": "https://site.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
    ],
)
def test_other_names_and_origins_are_refused(plain, path, headers):
    assert plain.http.get(path, headers=headers).status_code == 403


def test_another_site_can_link_to_the_page_but_not_run_a_query(plain):
    headers = {"sec-fetch-site": "cross-site"}
    assert plain.http.get(ASK, headers=headers).status_code == 403
    assert plain.http.get("/", headers=headers).status_code == 200


def test_cors_is_off(plain):
    headers = {"origin": plain.url, "access-control-request-method": "POST"}
    for method in ("GET", "OPTIONS"):
        response = plain.http.request(method, ASK, headers=headers)
        assert not [name for name in response.headers if name.startswith("access-control")]


def test_a_name_can_be_allowed(start, plain_kb):
    server = start("--kb", plain_kb, "--allow-host", "Lab.example")
    assert server.http.get(ASK, headers={"host": "lab.example:443"}).json()["boolean"]
    assert server.http.get(ASK, headers={"host": "other.example"}).status_code == 403
