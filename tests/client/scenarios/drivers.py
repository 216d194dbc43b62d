"""The near end of the protocol in README.md: a driver process, used as if it were the library."""

import json
import select
import shutil
import subprocess
from dataclasses import dataclass

from spelling import read_row, spell, spell_row

from harness import DEADLINE, PROGRAM, ROOT, Copy, missing, wait_until

COMMANDS = {
    "cpp": [PROGRAM.with_name("client_driver")],
    "python": ["/usr/bin/python3", ROOT / "tests/client/python/driver.py", "sync"],
    "asyncio": ["/usr/bin/python3", ROOT / "tests/client/python/driver.py", "asyncio"],
    "javascript": ["node", ROOT / "tests/client/js/driver.mjs"],
}


class ClientError(Exception):
    """It reads "CODE: reason"."""

    def __init__(self, cause):
        super().__init__(f"{cause['code']}: {cause['reason']}")


class Driver:
    def __init__(self, sandbox, name):
        program, *arguments = COMMANDS[name]
        if not shutil.which(program):
            missing(program)
        self._speaks_http = name == "javascript"
        if self._speaks_http and not (ROOT / "node_modules/ws").exists():
            missing("node or node_modules")
        self._names = 0
        self._owed = False
        self.process = sandbox.start(
            *arguments, program=program, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    @property
    def usable(self):
        return not self._owed and self.process.popen.poll() is None

    def ask(self, op, meanwhile=None, **fields):
        """`meanwhile` runs between the request and its answer."""
        popen = self.process.popen
        self._owed = True
        popen.stdin.write(json.dumps({"op": op} | fields, ensure_ascii=False).encode() + b"\n")
        popen.stdin.flush()
        if meanwhile:
            meanwhile()
        assert select.select([popen.stdout], [], [], DEADLINE)[0], f"no answer to {op}"
        line = popen.stdout.readline()
        assert line, f"the driver ended:\n{self.process.log}"
        self._owed = False
        answer = json.loads(line)
        if "error" in answer:
            raise ClientError(answer["error"])
        return answer

    def finish(self):
        with self.process.popen.stdout:
            self.process.popen.stdin.close()
            self.process.wait()

    def address_of(self, server):
        return server.http_address if self._speaks_http else server.address

    def connect(self, address, **token):
        self.ask("close")
        self.ask("connect", address=address, **token)

    def sql(self, statements, *parameters):
        answer = self.ask("sql", statements=statements, parameters=[*map(spell, parameters)])
        return [read_row(row) for row in answer["rows"]]

    def execute(self, statements, *parameters, **options):
        """Gives the number of rows written."""
        spelt = [*map(spell, parameters)]
        return self.ask("sql", statements=statements, parameters=spelt, **options)["rows_written"]

    def write(self, table, kind, rows, **options):
        """Gives the number of rows written, and each refusal by its row's number."""
        answer = self.ask("write", table=table, kind=kind, rows=[*map(spell_row, rows)], **options)
        refusals = {one["operation"]: str(ClientError(one)) for one in answer["refusals"]}
        assert [one["operation"] for one in answer["refusals"]] == sorted(refusals)
        return answer["rows_written"], refusals

    def transact(self, *operations, **options):
        self.ask("transact", operations=operations, **options)

    def subscribe(self, query, *parameters):
        return Events(self, self._start("subscribe", query, parameters))

    def copy(self, query, *parameters):
        return LiveCopy(self, self._start("copy", query, parameters))

    def _start(self, op, query, parameters):
        self._names += 1
        name = f"query{self._names}"
        self.ask(op, name=name, query=query, parameters=[*map(spell, parameters)])
        return name


def operation(kind, table, required_version=None, **row):
    version = {} if required_version is None else {"required_version": spell(required_version)}
    return {"table": table, "kind": kind, "row": spell_row(row)} | version


class Subscription:
    def __init__(self, driver, name):
        self._driver, self._name = driver, name

    def _ask(self, op, **fields):
        return self._driver.ask(op, name=self._name, **fields)

    def modify(self, query, *parameters):
        self._ask("modify", query=query, parameters=[*map(spell, parameters)])

    def cancel(self):
        self._ask("cancel")


class Events(Subscription):
    """Every event is also applied to `held`, which refuses one that breaks a promise."""

    def __init__(self, driver, name):
        super().__init__(driver, name)
        self.held = Copy()
        self._taken = 0

    def collect(self):
        for event in self._ask("events")["events"]:
            rows = {part: read_row(event[part]) for part in ("key", "row") if event.get(part)}
            # A library may also announce, as a total, the number that `live` is about to give.
            if event["op"] != "total" or self.held.live:
                self.held.apply(event | rows)

    def until(self, condition):
        """Waits for a condition on `held`, and gives the events that have not been given yet."""

        def holds():
            self.collect()
            if not (met := condition(self.held)) and self.held.counts["error"]:
                raise ClientError(self.held.events[-1])
            return met

        wait_until(holds, lambda: f"more than {self.held.events[self._taken :]!s:.2000}")
        taken, self._taken = self._taken, len(self.held.events)
        return self.held.events[taken:]

    def through(self, op):
        """The next events, once the last is of this kind."""
        return self.until(lambda held: held.events[self._taken :] and held.events[-1]["op"] == op)

    def next(self, count=1):
        return brief(self.until(lambda held: len(held.events) >= self._taken + count))

    def up_to_live(self):
        """The events before the next `live`. Partitions come in no order, so rows are sorted."""
        events = brief(self.through("live"))[:-1]
        start = next((i for i, event in enumerate(events) if len(event) > 1), len(events))
        return events[:start] + sorted(events[start:], key=lambda event: (repr(event[1:2]), event))


def brief(events):
    """A change as (op, key, row or reason), and any other event as (op,)."""
    return [
        (event["op"], tuple(event["key"].values()), event.get("row") or event["reason"])
        if event["op"] in ("add", "update", "remove")
        else (event["op"],)
        for event in events
    ]


@dataclass
class Look:
    state: str
    rows: list
    total: int | None
    failure: str | None


class LiveCopy(Subscription):
    def look(self):
        answer = self._ask("look")
        failure = str(ClientError(answer["failure"])) if answer.get("failure") else None
        return Look(answer["state"], [*map(read_row, answer["rows"])], answer["total"], failure)

    def await_state(self, state):
        return wait_until(
            lambda: (look := self.look()).state == state and look,
            lambda: f"a copy that is {state}, not {self.look()!s:.2000}",
        )

    def current(self):
        """The copy right after a barrier, which is all the waiting that a user should need."""
        self._driver.ask("barrier")
        look = self.look()
        assert (look.state, look.failure) == ("live", None)
        return look
