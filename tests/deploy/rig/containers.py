"""Stand-ins for the images, and a container as a process in namespaces of its own."""

import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

from fabric import tool

from harness import DEADLINE, PROGRAM, ROOT
from network import run

HOST = Path("/.host")  # Where a container has this machine's /usr, which its files link to.
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def bind(source, target, writable=False):
    """Options of bubblewrap, which by itself makes parents that only root may enter."""
    parents = [word for parent in reversed(Path(target).parents) for word in ("--dir", parent)]
    return [*parents, "--bind" if writable else "--ro-bind", source, target]


class Image:
    """This machine's libraries, the `programs` named, and `files` by their place in /usr."""

    def __init__(self, folder, programs, files, entrypoint, user):
        self.entrypoint, self.user = entrypoint, user
        self.mounts = [*bind("/usr", HOST / "usr"), *bind(folder, "/usr")]
        links = [*Path("/usr").glob("lib*/*"), *(Path("/usr/bin", name) for name in programs)]
        for link in links:
            if (place := link.relative_to("/usr")) not in map(Path, files):
                (folder / place).parent.mkdir(parents=True, exist_ok=True)
                (folder / place).symlink_to(HOST / "usr" / place)
        for place, source in files.items():
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            (folder / place).mkdir() if Path(source).is_dir() else (folder / place).touch()
            self.mounts += bind(source, f"/usr/{place}")
        for name in ("bin", "lib", "lib64"):
            self.mounts += ["--symlink", f"usr/{name}", f"/{name}"]
        self.mounts += bind(ROOT / "tools", ROOT / "tools")  # Sanitizers' suppressions.


def livegrid_image(folder):
    listed = map(Path, run("dpkg --listfiles coreutils dash findutils libc-bin").split())
    programs = {path.name for path in listed if path.parent.name == "bin"}
    files = {"bin/livegrid": PROGRAM, "lib/livegrid": PROGRAM.parents[1] / "lib/livegrid"}
    return Image(folder, programs, files, ["/usr/bin/livegrid"], user=10001)


def etcd_image(folder):
    """Like its makers', it has no shell and no entry point."""
    files = {f"local/bin/{name}": tool(name) for name in ("etcd", "etcdctl")}
    return Image(folder, [], files, [], user=0)


class Container:
    """One run of a command, as process 1. `mounts` are the arguments of `bind`."""

    def __init__(self, host, hostname, image, security, mounts, environment, command, log):
        user = security.get("runAsUser", image.user)
        assert user != 0 or not security.get("runAsNonRoot"), "a kubelet refuses to run it as root"
        group = security.get("runAsGroup", image.user)
        self._as_user = [
            HOST / "usr/bin/setpriv",
            *(f"--reuid={user}", f"--regid={group}", f"--groups={security.get('fsGroup', group)}"),
            *("--inh-caps=-all", "--bounding-set=-all", "--pdeathsig=keep", "--"),
        ]
        sanitizers = {k: v for k, v in os.environ.items() if k.endswith("SAN_OPTIONS")}
        self._environment = {"PATH": PATH, "HOSTNAME": hostname} | sanitizers | environment
        isolation = ["--unshare-pid", "--as-pid-1", "--unshare-uts", "--hostname", hostname]
        isolation += ["--die-with-parent", "--proc", "/proc", "--dev", "/dev", "--chdir", "/"]
        mounts = [word for mount in mounts for word in bind(*mount)]
        if security.get("readOnlyRootFilesystem"):
            mounts += ["--remount-ro", "/"]
        reader, writer = os.pipe()
        bwrap = [tool("bwrap"), "--info-fd", writer, *isolation, *image.mounts, *mounts]
        with open(reader) as information:
            with log.open("a") as output:
                self._popen = subprocess.Popen(
                    list(map(str, [*host.prefix, *bwrap, *self._as_user, *command])),
                    env=self._environment,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    pass_fds=[writer],
                )
            os.close(writer)
            self.pid = json.load(information)["child-pid"]

    @property
    def status(self):
        """None while it runs."""
        return self._popen.poll()

    def execute(self, command):
        """As `kubectl exec` does."""
        spaces = ["--mount", "--uts", "--net", "--pid", "--root", "--wd"]
        enter = [tool("nsenter"), f"--target={self.pid}", *spaces]
        return subprocess.run(
            [*enter, *self._as_user, *command],
            env=self._environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=DEADLINE,
        )

    def send(self, number):
        if self.status is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def wait(self, seconds):
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._popen.wait(seconds)
        return self.status

    def kill(self):
        self.send(signal.SIGKILL)
        self._popen.wait(DEADLINE)
