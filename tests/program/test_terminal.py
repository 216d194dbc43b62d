"""What a person at a terminal sees."""

import codecs
import os
import re
import signal
import termios

import pytest

from harness import wait_until

CONTROL = re.compile(r"\x1b\[([?\d;]*)([A-Za-z])|([^\x1b])")


class Terminal:
    """A pseudo-terminal, and enough of an emulator to know what its screen shows."""

    ROWS, COLUMNS = 40, 120

    def __init__(self):
        self._master, self.device = os.openpty()
        termios.tcsetwinsize(self.device, (self.ROWS, self.COLUMNS))
        os.set_blocking(self._master, False)
        self.options = {"stdin": self.device, "stdout": self.device, "env": {"TERM": "xterm"}}
        self.cursor_shown = True
        self._decoder = codecs.getincrementaldecoder("utf-8")()
        self._unread = ""
        self._lines = {}
        self._row = self._column = 0

    def close(self):
        os.close(self._master)
        os.close(self.device)

    def type(self, text):
        os.write(self._master, text.encode())

    def screen(self):
        try:
            while True:
                self._unread += self._decoder.decode(os.read(self._master, 65536))
        except BlockingIOError:
            position = 0
            while match := CONTROL.match(self._unread, position):
                self._obey(*match.groups())
                position = match.end()
            self._unread = self._unread[position:]
        return "\n".join(self._lines[row] for row in sorted(self._lines))

    def _obey(self, numbers, command, character):
        line = self._lines.get(self._row, "").ljust(self._column)
        if character == "\n":
            self._row += 1
        elif character == "\r":
            self._column = 0
        elif character:
            self._lines[self._row] = line[: self._column] + character + line[self._column + 1 :]
            self._column += 1
        elif command == "H":
            self._row, self._column = (int(n) - 1 for n in (numbers or "1;1").split(";"))
        elif command == "K":
            self._lines[self._row] = line[: self._column]
        elif command == "J":
            self._lines = {}
        elif numbers == "?25":
            self.cursor_shown = command == "h"

    def await_screen(self, condition):
        return wait_until(
            lambda: condition(self.screen()), lambda: f"a change to:\n{self.screen()}"
        )

    def await_exit(self, process):
        self.await_screen(lambda _: process.popen.poll() is not None)
        process.wait()
        self.await_screen(lambda _: self.cursor_shown)


@pytest.fixture
def terminal():
    terminal = Terminal()
    yield terminal
    terminal.close()


def test_a_subscription_is_a_table_that_updates_in_place(server, terminal):
    def await_rows(*rows):
        terminal.await_screen(lambda screen: re.findall(r"(ALV|BMW)\W+(\d+)", screen) == list(rows))

    server.sql("create table t (symbol string primary key, volume int64)")
    server.sql("insert into t values ('BMW', 2200)")
    subscribe = server.background("subscribe", "select * from t", **terminal.options)
    await_rows(("BMW", "2200"))
    server.sql("upsert into t values ('ALV', 1100), ('BMW', 3300)")
    await_rows(("ALV", "1100"), ("BMW", "3300"))
    server.sql("delete from t where symbol = 'ALV'")
    await_rows(("BMW", "3300"))
    subscribe.popen.send_signal(signal.SIGINT)
    terminal.await_exit(subscribe)


def test_the_shell_goes_on_after_an_error(sandbox, server, terminal):
    server.sql("create table t (id int64 primary key); insert into t values (21)")
    options = terminal.options | {"env": {"TERM": "xterm", "HOME": str(sandbox.folder)}}
    shell = server.background("sql", **options)
    terminal.type("select nothing from t;\n")
    shell.await_log("nothing")
    terminal.type("select id * 2\nfrom t;\n")
    terminal.await_screen(lambda screen: re.search(r"\b42\b", screen))


def test_the_demo_moves_until_it_is_interrupted(sandbox, terminal):
    demo = sandbox.start("demo", **terminal.options)
    prices = set()
    terminal.await_screen(lambda s: prices.update(re.findall(r"\d+\.\d+", s)) or len(prices) > 100)
    demo.popen.send_signal(signal.SIGINT)
    terminal.await_exit(demo)


def test_without_a_terminal_the_demo_ends_by_itself_and_leaves_nothing(sandbox):
    scratch = sandbox.folder / "scratch"
    scratch.mkdir()
    output = sandbox.run("demo", env={"TMPDIR": str(scratch)}).stdout
    assert "volume" in output
    assert "\x1b" not in output
    assert list(sandbox.folder.rglob("*")) == [scratch]
