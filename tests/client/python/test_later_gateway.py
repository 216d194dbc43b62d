"""The C++ client, as `livegrid subscribe`, before the gateway of a later release."""

from contextlib import closing

import pytest

from fake_gateway import LAYOUT, FakeGateway, deltas, notice, started
from harness import Client

UNKNOWN_PARTS = [{"notice": {"kind": 99, "id": 1}}, {}]


@pytest.fixture
def gateway():
    with closing(FakeGateway()) as gateway:
        yield gateway


def subscribe(sandbox, gateway):
    subscriber = Client(sandbox, gateway.address).subscribe("select id from t")
    stream = gateway.accept()
    return subscriber, stream, stream.receive().subscribe.id


def test_a_part_of_an_unknown_kind_is_passed_over(sandbox, gateway):
    subscriber, stream, number = subscribe(sandbox, gateway)
    rows = deltas(number, 0, 7)
    stream.send(started(number), *UNKNOWN_PARTS, rows, notice("LIVE", number), at=[1, 1])
    subscriber.await_rows({(7,): {"id": 7}})


def test_rows_in_a_later_format_end_the_query(sandbox, gateway):
    subscriber, stream, number = subscribe(sandbox, gateway)
    stream.send(started(number), {"deltas": b"\x63" + deltas(number, 0, 7)["deltas"][1:]}, at=[1])
    subscriber.wait(1)
    assert "format version 99" in subscriber.copy.events[-1]["reason"]


def test_a_column_of_an_unknown_type_ends_the_query(sandbox, gateway):
    subscriber, stream, number = subscribe(sandbox, gateway)
    layout = LAYOUT | {"columns": [{"column": {"name": "shape", "type": 99}, "id": 1}]}
    stream.send(notice("STARTED", number, layout=layout), at=[1])
    subscriber.wait(1)
    assert 'column "shape" has a type that' in subscriber.copy.events[-1]["reason"]
