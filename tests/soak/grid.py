"""The cluster that is soaked, its users, and the threads that keep it busy."""

import random
import secrets
import subprocess
import threading
import time
import traceback
from collections import Counter, deque

from cluster import Cluster
from harness import DEADLINE, Client, Sandbox, json_lines

TRIES = 5
ACCESS = """\
jwt: {secret_file: jwt.key}
roles:
  admin: {admin: true}
  trader:
    read: {orders: "owner = $token.sub and volume >= %d"}
  guest:
    read: {orders: "symbol = $token.symbol", ticks: true, exposures: true}
"""


def replace(path, text):
    """A reader finds the old text or the new, and never a part."""
    draft = path.with_suffix(".draft")
    draft.write_text(text)
    draft.replace(path)


class SharedSandbox(Sandbox):
    """Any thread may start a process, and none can once the sandbox is closed."""

    def __init__(self, folder):
        super().__init__(folder)
        self._lock = threading.Lock()
        self._closed = False

    def start(self, *arguments, **options):
        with self._lock:
            assert not self._closed, "the soak is over"
            return super().start(*arguments, **options)

    def close(self):
        with self._lock:
            self._closed = True
        super().close()


class Crew:
    """Threads that each repeat a step, with dice of their own. The first failure stops them all."""

    def __init__(self, seed):
        self.stopping = threading.Event()
        self.failures = []
        self.tally = Counter()
        self._seed = seed
        self._threads = []

    def repeat(self, step, pause):
        dice = random.Random(f"{self._seed} {step.__name__}")

        def work():
            try:
                while not self.stopping.wait(pause):
                    step(dice)
            except BaseException:  # The harness's timeout is no Exception.
                self.failures.append(traceback.format_exc())
                self.stopping.set()

        self._threads.append(threading.Thread(target=work, daemon=True))
        self._threads[-1].start()

    def finish(self):
        """Lets each step that has begun come to its end."""
        self.stopping.set()
        for thread in self._threads:
            assert not self.failures, self.failures[0]
            thread.join()
        assert not self.failures, self.failures[0]


class User(Client):
    """Runs client commands with the token in a file of its own."""

    def __init__(self, grid, subject, role, ttl, *claims):
        super().__init__(grid.sandbox, grid.address)
        self._grid = grid
        self._request = ["--subject", subject, "--role", role, "--ttl", ttl, *claims]
        self.token_file = grid.sandbox.folder / f"{subject}.token"
        self.renew()

    def renew(self):
        token = self.sandbox.run("token", "--access", self._grid.access_file, *self._request)
        replace(self.token_file, token.stdout)

    def run(self, command, *arguments, **options):
        return super().run(command, "--token-file", self.token_file, *arguments, **options)

    def background(self, command, *arguments, **options):
        return super().background(command, "--token-file", self.token_file, *arguments, **options)

    def subscribe(self, *arguments, **options):
        subscriber = super().subscribe(*arguments, **options)
        subscriber.copy.events = deque(maxlen=1)  # Or the soak itself would grow.
        return subscriber

    def insist(self, command, *arguments):
        """Gives a command's output. A read fails when its node does, so it gets a few tries."""
        for _ in range(TRIES):
            process = self.background(command, *arguments, stdout=subprocess.PIPE)
            output, _ = process.popen.communicate(timeout=DEADLINE)
            if process.popen.returncode == 0:
                return output.decode()
            assert process.popen.returncode == 1, f"{command}: {process.popen}\n{process.log}"
            self._grid.retried.append(f"{command}: {process.log.strip().splitlines()[-1]}")
        raise AssertionError(f"{command} {arguments} failed {TRIES} times:\n{process.log}")

    def sql(self, statements):
        return json_lines(self.insist("sql", statements))


class Grid(Cluster):
    """etcd, the nodes a, b and c, two gateways and the views processor, behind an access file."""

    def __init__(self, sandbox):
        super().__init__(sandbox)
        self.access_file = sandbox.folder / "access.yaml"
        self.retried = []  # The error of each command that was run again.
        self.least_volume = 0  # That a trader may see.
        self.admin = self.views = None

    def start(self):
        self.sandbox.file("jwt.key", secrets.token_hex(32))
        self.set_rule(0)
        self.start_etcd()
        for name in "abc":
            self.add_node(name, "--access", self.access_file, "--journal-size", "8MiB")
        for _ in range(2):
            self.add_gateway(
                "--access", self.access_file, "--max-session-queue", "2MiB", "--loops", 1
            )
        self.admin = User(self, "root", "admin", "1000h")
        self.settle()
        self.views = self.admin.background("processor", "--plugin", "views")

    def set_rule(self, least_volume):
        replace(self.access_file, ACCESS % least_volume)
        self.least_volume = least_volume

    def run(self, *arguments, **options):
        return self.admin.run(*arguments, **options)

    def status(self):
        time.sleep(0.5)  # Each is a process, and a wait for recovery would start ten a second.
        return super().status()
