"""A pseudo-terminal for the program to run on."""

import codecs
import os
import re
import termios

from harness import PROGRAM, wait_until

CONTROL = re.compile(r"\x1b\[([?\d;]*)([A-Za-z])|([^\x1b])")


class Terminal:
    """A pseudo-terminal, and enough of an emulator to know what its screen shows."""

    ROWS, COLUMNS = 40, 120

    def __init__(self):
        self._master, self.device = os.openpty()
        termios.tcsetwinsize(self.device, (self.ROWS, self.COLUMNS))
        os.set_blocking(self._master, False)
        self._modes = termios.tcgetattr(self.device)
        self.cursor_shown = True
        self._decoder = codecs.getincrementaldecoder("utf-8")()
        self._unread = ""
        self._main_screen = None
        self.clear()

    def clear(self):
        self._lines = {}
        self._row = self._column = 0

    def start(self, sandbox, *arguments, program=PROGRAM, env=None):
        """With this as its controlling terminal, so that Ctrl-C sends it SIGINT."""
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.device)
        env = {"TERM": "xterm", "HOME": str(sandbox.folder)} | (env or {})
        return sandbox.start("--ctty", program, *arguments, program="setsid", env=env, **streams)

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
            self._lines.setdefault(self._row, "")
        elif character == "\r":
            self._column = 0
        elif character == "\b":
            self._column -= 1
        elif character == "\a":
            pass
        elif character:
            self._lines[self._row] = line[: self._column] + character + line[self._column + 1 :]
            self._column += 1
        elif command == "H":
            self._row, self._column = (int(n) - 1 for n in (numbers or "1;1").split(";"))
        elif command == "G":
            self._column = int(numbers) - 1
        elif command == "K":
            self._lines[self._row] = line[: self._column]
        elif command == "J":
            self._lines = {}
        elif (numbers, command) == ("?1049", "h"):
            self._main_screen = self._lines, self._row, self._column
            self.clear()
        elif numbers == "?1049":
            self._lines, self._row, self._column = self._main_screen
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
        assert termios.tcgetattr(self.device) == self._modes
