"""Addresses, tokens and TLS."""

import threading

import pytest

import livegrid
from authority import Certificate
from harness import DEADLINE, wait_until
from proxy import Proxy


@pytest.mark.parametrize("servers", ["localhost", "http://127.0.0.1:7400", "127.0.0.1:99999", ""])
def test_a_malformed_address_is_refused(servers):
    with pytest.raises(livegrid.InvalidArgumentError, match="is not an address like"):
        livegrid.connect(servers)


def test_connecting_needs_one_server_that_answers(connect, common_server, dead_address):
    with pytest.raises(livegrid.UnavailableError, match=f"no connection to {dead_address}"):
        connect(dead_address)
    assert connect(f"{dead_address},{common_server.address}").sql("show tables").columns


def test_the_http_port_is_named_as_such(connect, common_server):
    with pytest.raises(livegrid.UnavailableError, match="an HTTP port; give the server's --listen"):
        connect(common_server.http_address)


def test_a_copy_and_writes_move_to_the_next_server(grid, common_server, connect):
    paths = [Proxy(common_server), Proxy(common_server)]
    paths[1].cut()
    client = connect([path.address for path in paths])
    events = client.subscribe("select id from t")
    assert next(events).op == "live"
    client.write("t", {"id": 1})
    client.barrier(DEADLINE)
    paths[1].mend()
    paths[0].close()
    client.write("t", {"id": 2}, "add")
    client.barrier(DEADLINE)
    seen = events.poll()
    assert [event.key["id"] for event in seen if event.op == "add"] == [1, 2]
    assert [event.op for event in seen if event.op != "add"] == ["stale", "live"]
    paths[1].close()


def test_the_client_leaves_a_gateway_that_is_cut_off_from_nodes(fake_gateway, connect):
    near, far = fake_gateway(), fake_gateway()
    near.reached, far.healthy = 1, False
    events = connect([near.address, far.address]).subscribe("select id from t")
    assert far.accept().receive().subscribe.query == b"select id from t"
    assert events.poll() == [livegrid.Stale(f"{near.address} reaches only 1 of 2 partitions")]


def test_a_function_renews_the_token_of_open_streams_and_may_fail(access, guarded, connect, caplog):
    tokens = [access.token("ann", "viewer") + "\n"]
    grid = connect(guarded.address, token=lambda: tokens[-1])
    copy = grid.copy("select * from quotes")
    tokens.clear()
    wait_until(lambda: "cannot get a new token" in caplog.text, "the failure to be logged")
    grid.barrier(DEADLINE)
    tokens.append(access.token("bob", "viewer"))
    assert isinstance(wait_until(lambda: copy.error, "the end"), livegrid.UnauthenticatedError)
    with pytest.raises(livegrid.UnauthenticatedError, match="a character that no token has"):
        grid.set_token("two words")


def test_set_token_replaces_a_function_and_takes_one(access, guarded, connect):
    asked = []

    def source(name):
        return lambda: asked.append(name) or token

    token = access.token("ann", "viewer")
    grid = connect(guarded.address, token=source("first"))
    grid.set_token(token)
    grid.set_token(source("second"))
    wait_until(lambda: asked.count("second") > 1, "the new function to be asked again")
    assert asked[-1] == "second" and grid.sql("select * from quotes").columns


def test_tls_checks_both_ends(sandbox, connect):
    authority = Certificate(sandbox.folder, "authority")
    stranger = Certificate(sandbox.folder, "stranger")
    own = authority.issue("client")
    shown = authority.issue("server", host="grid.test")
    server = sandbox.serve(*shown.flags("tls"), "--tls-client-ca", authority.cert)
    right = {"ca": authority.cert, "cert": own.cert, "key": own.key, "server_name": "grid.test"}
    assert connect(server.address, tls=livegrid.Tls(**right)).sql("show tables").columns
    for wrong in ({"ca": stranger.cert}, {"server_name": None}, {"cert": None, "key": None}):
        with pytest.raises(livegrid.UnavailableError):
            connect(server.address, tls=livegrid.Tls(**right | wrong))
    for wrong in ({"ca": sandbox.folder / "absent"}, {"ca": own.key}, {"key": stranger.key}):
        with pytest.raises(livegrid.FailedPreconditionError, match=str(*wrong.values())):
            connect(server.address, tls=livegrid.Tls(**right | wrong))


def test_closing_leaves_no_thread(grid, common_server, connect, dead_address):
    before = set(threading.enumerate())
    other = connect([common_server.address, dead_address])
    copies = [other.copy("select * from t"), other.session().copy("select * from t")]
    other.write("t", {"id": 1})
    other.query("select * from t")
    other.close()
    assert [(copy.state, copy.error) for copy in copies] == [("ended", None)] * 2
    wait_until(lambda: set(threading.enumerate()) <= before, lambda: threading.enumerate())
