"""The .deb, installed by apt in Debian roots."""

import re
import shlex
import shutil

import pytest
import roots
from installation import BUILD_EXAMPLE, check_live_query
from roots import APT_INSTALL, run

from harness import ROOT

UNIT = "/lib/systemd/system/livegrid.service"
CONFIG = "/etc/livegrid/livegrid.yaml"


@pytest.fixture(scope="module")
def deb(package):
    return package("livegrid_{}_*.deb")


def related(deb, field):
    return re.findall(r"(?:^|, )([^\s,]+)", run("dpkg-deb", "--field", deb, field))


def install(deb, root):
    shutil.copy(deb, root / "/tmp/livegrid.deb")
    root.shell(f"{APT_INSTALL} /tmp/livegrid.deb")


@pytest.fixture(scope="module")
def bare(deb):
    """Has only what the package depends on."""
    with roots.minimal().copy() as root:
        install(deb, root)
        yield root


@pytest.fixture(scope="module")
def developer(deb):
    """Has what the package suggests for building too."""
    tools = " ".join(name for name in related(deb, "Suggests") if name != "etcd-server")
    with roots.prepared("developer", f"{APT_INSTALL} {tools}\napt-get clean").copy() as root:
        install(deb, root)
        shutil.copytree(ROOT / "examples", root / "/examples")
        yield root


def test_the_libraries_that_it_needs_are_the_runtime_list(deb):
    needed = {*related(deb, "Depends"), *related(deb, "Recommends")}
    # It names spdlog by a virtual package, which says what fmt that was built with.
    libraries = {re.sub(r"-fmt\d+$", "", name) for name in needed - {"adduser"}}
    assert libraries == set(roots.dependencies("runtime"))


def test_it_runs_the_demo(bare, installed, version):
    installation = installed(*bare.program("/usr/bin/livegrid", user=65534))
    assert installation.run("--version").stdout == f"livegrid {version}\n"
    installation.check_demo()


def test_the_program_and_the_plugins_are_stripped(bare):
    plugins = sorted((bare / "/usr/lib/livegrid/plugins").iterdir())
    assert [plugin.name for plugin in plugins] == ["matcher.so", "statistics.so"]
    for file in [bare / "/usr/bin/livegrid", *plugins]:
        assert not re.search(r"\.symtab|\.debug_", run("readelf", "--section-headers", file))


def test_each_shells_completion_is_where_it_looks(bare):
    places = {
        "bash": "bash-completion/completions/livegrid",
        "zsh": "zsh/vendor-completions/_livegrid",
        "fish": "fish/vendor_completions.d/livegrid.fish",
    }
    for shell, place in places.items():
        script = bare.shell(f"livegrid completion {shell}")
        assert (bare / f"/usr/share/{place}").read_text() == script


def test_the_manual_page_has_every_word_of_the_help(bare):
    path = bare / "/usr/share/man/man1/livegrid.1.gz"
    show = 'MANWIDTH=2000 man --warnings --encoding=UTF-8 --local-file "$1" 2>&1'
    page = " ".join(run("sh", "-c", show, "sh", path).split())
    assert page.startswith("LIVEGRID(1)")  # A warning would come first.
    overview = bare.shell("livegrid --help")
    commands = re.findall(r"^  (\S+)  ", overview, re.M)
    assert "serve" in commands
    for text in [overview, *(bare.shell(f"livegrid {name} --help") for name in commands)]:
        assert " ".join(text.split()) in page


def test_the_unit_is_valid_confined_and_not_enabled(bare):
    assert not list((bare / "/etc/systemd").rglob("livegrid*"))
    analyze = ["systemd-analyze", f"--root={bare.path}"]
    # The root has no systemd, and so none of the targets that the unit names.
    for target in ("sysinit", "network-online"):
        (bare / f"/lib/systemd/system/{target}.target").write_text("[Unit]\n")
    assert run("sh", "-c", '"$@" 2>&1', "sh", *analyze, "verify", "livegrid.service") == ""
    run(*analyze, "security", "--offline=true", "--threshold=15", "livegrid.service")


def test_the_units_command_serves_as_its_user(bare, installed):
    unit = dict(re.findall(r"^(\w+)=(.*)$", (bare / UNIT).read_text(), re.M))
    variable, value = unit["Environment"].split("=")
    program, role, *flags = shlex.split(unit["ExecStart"].replace(f"${{{variable}}}", value))
    assert role == "serve"
    state = f"/var/lib/{unit['StateDirectory']}"
    bare.shell(f"install -d -o {unit['User']} -g {unit['Group']} {state}")
    user = int(bare.shell(f"id -u {unit['User']}"))
    check_live_query(installed(*bare.program(program, user=user)).serve(*flags))
    assert list((bare / state).iterdir())


def test_an_upgrade_keeps_the_settings_and_a_purge_only_the_data(bare):
    with bare.copy() as root:
        root.shell(f"mkdir -p /var/lib/livegrid; touch /var/lib/livegrid/rows; echo '#' > {CONFIG}")
        root.shell("dpkg --install /tmp/livegrid.deb")
        assert (root / CONFIG).read_text() == "#\n"
        root.shell("dpkg --purge livegrid")
        left = root.shell("find /etc /usr /var -iname '*livegrid*'")
        assert left.split() == ["/var/lib/livegrid"]
        assert (root / "/var/lib/livegrid/rows").exists()


def test_it_builds_and_runs_the_example_plugin(developer, installed):
    developer.shell(f"{BUILD_EXAMPLE} && build/risk_test", folder="/examples/risk")
    installation = installed(*developer.program("/usr/bin/livegrid", folder="/examples/risk"))
    installation.check_risk_plugin("build/risk.so")


def test_it_builds_and_runs_the_example_client(developer, installed):
    developer.shell(BUILD_EXAMPLE, folder="/examples/cpp")
    server = installed(*developer.program("/usr/bin/livegrid", folder="/examples/cpp")).serve()
    script = f"LIVEGRID_SERVER={server.address} build/big_orders"
    assert developer.shell(script, folder="/examples/cpp").endswith("#7:5000 #200:2000 of 2\n")
