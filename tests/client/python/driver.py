"""The driver of tests/client/scenarios for Python. Its argument is `sync` or `asyncio`."""

import asyncio
import inspect
import json
import sys
from decimal import Decimal
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "client/python"))

import livegrid  # noqa: E402

CONNECT_SECONDS = 120  # A loaded machine may be slow; a dead address still fails at once.
READERS = {
    "int64": int,
    "double": float,
    "decimal": Decimal,
    "timestamp": lambda nanos: livegrid.Timestamp(int(nanos)),
    "bytes": bytes.fromhex,
}
WRITERS = {
    int: lambda value: {"int64": str(value)},
    float: lambda value: {"double": repr(value)},
    Decimal: lambda value: {"decimal": f"{value:f}"},
    livegrid.Timestamp: lambda value: {"timestamp": str(value.nanos)},
    bytes: lambda value: {"bytes": value.hex()},
}


def read_value(value):
    if not isinstance(value, dict):
        return value
    [(kind, text)] = value.items()
    return READERS[kind](text)


def read_row(row):
    return {name: read_value(value) for name, value in row.items()}


def read_values(values):
    return [read_value(value) for value in values]


def show_row(row):
    return {name: WRITERS.get(type(v), lambda same: same)(v) for name, v in row.items()}


def show_error(error):
    return {"code": error.code, "reason": str(error)}


def show_event(event):
    shown = {"op": event.op}
    shown |= {
        part: show_row(getattr(event, part)) for part in ("key", "row") if hasattr(event, part)
    }
    if hasattr(event, "reason"):
        shown["reason"] = event.reason
    if getattr(event, "total", None) is not None:
        shown["rows"] = event.total
    return shown


async def finished(result):
    """The two APIs have the same calls, which one of them wants awaited."""
    return await result if inspect.isawaitable(result) else result


class Driver:
    def __init__(self, api):
        self._api = api
        self._grid = None
        self._named = {}
        self._failed = set()

    async def connect(self, address, token=None):
        await self.close()
        self._grid = await finished(
            self._api.connect(address, token=token, timeout=CONNECT_SECONDS)
        )

    async def close(self):
        if self._grid:
            await finished(self._grid.close())
        self._grid, self._named, self._failed = None, {}, set()

    async def token(self, token):
        self._grid.set_token(token)

    async def sql(self, statements, parameters):
        result = await finished(self._grid.sql(statements, read_values(parameters)))
        return {"rows": list(map(show_row, result)), "rows_written": result.rows_written}

    async def write(self, table, kind, rows):
        result = await finished(
            self._grid.write(table, list(map(read_row, rows)), kind, check=False)
        )
        refusals = [{"operation": r.index} | show_error(r.error) for r in result.refusals]
        return {"rows_written": result.rows_written, "refusals": refusals}

    async def transact(self, operations):
        transaction = self._grid.transaction()
        for each in operations:
            version = read_value(each.get("required_version"))
            getattr(transaction, each["kind"])(
                each["table"], read_row(each["row"]), required_version=version
            )
        await finished(transaction.commit())

    async def subscribe(self, name, query, parameters, resume_token=None):
        values = read_values(parameters)
        self._named[name] = self._grid.subscribe(query, values, resume_token=resume_token)

    async def resume_token(self, name):
        return {"resume_token": self._named[name].resume_token}

    async def events(self, name):
        subscription, events = self._named[name], []
        try:
            while subscription not in self._failed and (arrived := subscription.poll()):
                events += map(show_event, arrived)
        except livegrid.Error as error:
            self._failed.add(subscription)
            events.append({"op": "error"} | show_error(error))
        return {"events": events}

    async def copy(self, name, query, parameters):
        copy = self._grid.copy(query, read_values(parameters), wait=False)
        self._named[name] = await finished(copy)

    async def look(self, name):
        now = self._named[name].snapshot()
        failure = {"failure": show_error(now.error)} if now.error else {}
        return {"state": now.state, "rows": list(map(show_row, now)), "total": now.total} | failure

    async def modify(self, name, query, parameters):
        await finished(self._named[name].modify(query, read_values(parameters)))

    async def cancel(self, name):
        self._named[name].close()

    async def barrier(self):
        await finished(self._grid.barrier())


async def main(api):
    driver = Driver({"sync": livegrid, "asyncio": livegrid.aio}[api])
    for line in sys.stdin.buffer:
        request = json.loads(line)
        try:
            answer = await getattr(driver, request.pop("op"))(**request)
        except livegrid.Error as error:
            answer = {"error": show_error(error)}
        print(json.dumps(answer or {}), flush=True)
    await driver.close()


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
