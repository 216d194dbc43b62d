"""The README's two commands, typed in a fresh clone by a new user of a minimal Debian.

Its name keeps it out of every other run, since it is long. Run it as `./dev first-run`, and read
what it shows as that user would.
"""

import os
import shlex
import shutil
import subprocess

import pytest
import roots
from roots import APT_INSTALL, PATH, run

from harness import ROOT

USER = "newcomer"
HOME = f"/home/{USER}"
PREPARE = f"""
{APT_INSTALL} git sudo
useradd --create-home --shell /bin/bash {USER}
echo '{USER} ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/{USER}
# The network is this machine's, so no package may start its service.
printf '#!/bin/sh\\nexit 101\\n' > /usr/sbin/policy-rc.d
chmod +x /usr/sbin/policy-rc.d
"""
# Not chroot, after which the kernel refuses the user namespaces of Chromium's sandbox.
LOG_IN = f"""
mount --bind "$1" "$1"
cd "$1"
mount -t proc proc proc
mount -t sysfs -o ro sysfs sys
mount --rbind /dev dev
mount -t tmpfs tmpfs dev/shm
pivot_root . mnt
umount --lazy /mnt
exec runuser --login {USER} --command "cd livegrid && $2"
"""


def lend_caches(root):
    """Copies of what this machine has compiled and linted. They change only the time it takes."""
    for name in ("ccache", "livegrid/tidy"):
        if (cache := roots.CACHE.parents[1] / name).exists():
            shutil.copytree(cache, root / f"{HOME}/.cache/{name}")
    if language := os.environ.get("LANG"):  # It is in ccache's keys, and the user has none.
        ccache = root / "/usr/local/bin/ccache"
        ccache.write_text(f'#!/bin/sh\nLANG={shlex.quote(language)} exec /usr/bin/ccache "$@"\n')
        ccache.chmod(0o755)


@pytest.fixture(scope="module")
def root():
    with roots.minimal().copy() as root:
        root.shell(PREPARE)
        run("git", "clone", "--depth=1", ROOT.as_uri(), root / f"{HOME}/livegrid")
        lend_caches(root)
        root.shell(f"chown -R {USER}: {HOME}")
        yield root


@pytest.mark.parametrize("command", ["./dev demo", "./dev test"])
def test_it_succeeds(root, command):
    assert f"\n    {command} " in (root / f"{HOME}/livegrid/README.md").read_text()
    print(f"\n$ {command}", flush=True)
    apart = ["unshare", "--mount", "--pid", "--kill-child"]
    words = [*apart, "sh", "-ec", LOG_IN, "sh", root.path, command]
    assert subprocess.run(words, stdin=subprocess.DEVNULL, env={"PATH": PATH}).returncode == 0
