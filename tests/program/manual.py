"""Follows a page of the manual as its reader would, in one shell.

A block of code after a line that ends in "`NAME`:" is saved as that file. In a `console` block, a
line that starts with "$ " is typed, and the lines after it, if there are any, are what it prints.
"""

import contextlib
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import ANY_PORT, DEADLINE, ENVIRONMENT, PROGRAM, Sandbox, missing, wait_until

BLOCK = re.compile(r"(?:`([\w.]+)`:\n\n)?^```(\w+)\n(.*?)^```$", re.M | re.S)
COMMAND = re.compile(r"^\$ (.*(?:\n {4}.*)*)\n((?:(?!\$ ).*\n)*)", re.M)


def sections(page):
    """The text under each heading."""
    parts = re.split(r"^## (.*)\n", page.read_text(), flags=re.M)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def typed(*commands):
    """A block of commands whose output is not compared."""
    return "```console\n" + "".join(f"$ {command}\n" for command in commands) + "```\n"


def lines(text):
    return [line.rstrip() for line in text.splitlines()]


def compiler_cache(home):
    """With these, a build in another home finds what an earlier one compiled."""
    if not shutil.which("ccache"):
        return {}
    folder = subprocess.check_output(["ccache", "--get-config", "cache_dir"], text=True).strip()
    return {"CMAKE_CXX_COMPILER_LAUNCHER": "ccache", "CCACHE_DIR": folder, "CCACHE_BASEDIR": home}


class Reader:
    """Has `home` to itself, and starts in a folder whose build/release is the build under test."""

    def __init__(self, home):
        build = PROGRAM.parents[1]
        if not (build / "cmake_install.cmake").exists():
            missing(f"the build folder of {PROGRAM}")
        self.home = home
        self.checkout = home / "checkout"
        (self.checkout / "build").mkdir(parents=True)
        (self.checkout / "build/release").symlink_to(build)

        self.sandbox = Sandbox(home)
        self.address = self.sandbox.reserve_port()
        settings = {
            "HOME": home,
            "LIVEGRID_LISTEN": self.address,
            "LIVEGRID_SERVER": self.address,
            "LIVEGRID_HTTP": ANY_PORT,
            "LIVEGRID_FORMAT": "table",  # As on a terminal.
        }
        self._shell = subprocess.Popen(
            ["bash"],
            stdin=subprocess.PIPE,
            env=ENVIRONMENT | settings | compiler_cache(home),
            cwd=self.checkout,
            text=True,
            bufsize=1,
            start_new_session=True,
        )

    def _try(self, command):
        """Gives the command's status and output. Its standard error is pytest's to show."""
        output, status = self.home / "output", self.home / "status"
        status.write_text("")
        self._shell.stdin.write(f"{{ {command}\n}} < /dev/null > {output}; echo $? > {status}\n")
        wait_until(lambda: status.read_text() or self._shell.poll() is not None, command)
        return int(status.read_text()), output.read_text()

    def follow(self, text):
        """Returns how many outputs it has compared."""
        compared = 0
        for name, language, body in BLOCK.findall(text):
            if language != "console":
                assert name, f"a block that is neither a file nor commands:\n{body}"
                Path(self._try("pwd")[1].strip(), name).write_text(body)
                continue
            for command, shown in COMMAND.findall(body):
                self._type(command, shown)
                compared += bool(shown)
        return compared

    def _type(self, command, shown):
        def fault():
            status, output = self._try(command)
            if status != 0 or (shown and lines(output) != lines(shown)):
                return f"{command}\nto print\n{shown}but it exited {status} after\n{output}"
            return None

        if command.startswith('livegrid sql "select'):  # A processor takes a moment.
            wait_until(lambda: not fault(), fault)
        elif text := fault():
            pytest.fail(f"expected {text}")

    def close(self):
        """Ends the shell and whatever it has left running."""
        self.sandbox.close()
        with self._shell.stdin, contextlib.suppress(ProcessLookupError):
            os.killpg(self._shell.pid, signal.SIGKILL)
        self._shell.wait(DEADLINE)
