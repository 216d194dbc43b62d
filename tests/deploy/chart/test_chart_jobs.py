"""The rendered scripts of jobs and processors, against servers on loopback."""

import base64
import contextlib
import os

import jwt
import pytest
from rendering import containers, environment, render
from variants import variant

from access import replace
from cluster import Cluster
from harness import PROGRAM, Sandbox, wait_until


def local_environment(sandbox, container, address):
    places = {
        "LIVEGRID_SERVER": address,
        "LIVEGRID_ACCESS": str(sandbox.folder / "signing.yaml"),
        "LIVEGRID_TOKEN_FILE": str(sandbox.folder / "token"),
        "BACKUP_DIR": "backups",
    }
    given = {key: places.get(key, value) for key, value in environment(container).items()}
    return given | {"PATH": f"{sandbox.folder}:{PROGRAM.parent}:{os.defpath}"}


def run(sandbox, release, role, address, status=0, **changes):
    """Runs the script of the pod's first container."""
    container = containers(release.pods[role])[0]
    shell, *arguments = container["command"]
    env = local_environment(sandbox, container, address) | changes
    return sandbox.run(*arguments, program=shell, env=env, status=status)


def serve(sandbox, release):
    """With the release's access file. As a client it is an admin."""
    for name, text in release.all("ConfigMap")["access"]["data"].items():
        sandbox.file(name, text)
    for name, text in release.all("Secret")["access"]["data"].items():
        sandbox.file(name, base64.b64decode(text))
    access = ("--access", sandbox.folder / "access.yaml")
    token = sandbox.run("token", *access, "--subject=root", "--role=admin").stdout.strip()
    return sandbox.serve(*access).using("--token", token)


def test_the_test_passes_and_leaves_no_table(sandbox):
    release = variant("roles")
    admin = serve(sandbox, release)
    assert "a write reached a live query" in run(sandbox, release, "test", admin.address).stdout
    assert admin.sql("show tables") == []


def test_the_test_fails_if_the_row_does_not_arrive(sandbox, server):
    dropping = f'''#!/bin/sh
        case $2 in upsert*) set -- sql "drop table $(echo "$2" | cut -d' ' -f3)" ;; esac
        exec "{PROGRAM}" "$@"
    '''
    sandbox.file("livegrid", dropping).chmod(0o755)
    result = run(sandbox, variant("trial"), "test", server.address, status=1)
    assert "did not get the row" in result.stderr


def test_a_processors_token_is_signed_and_follows_a_new_key(sandbox):
    release = variant("default")
    admin = serve(sandbox, release)
    run(sandbox, release, "processor-views", admin.address)
    token = sandbox.folder / "token"
    first = token.read_text()
    admin.using("--token-file", token).sql("create table t (id int64 primary key)")

    sandbox.file("sleep", "#!/bin/sh\nexec /bin/sleep 0.1").chmod(0o755)
    replace(sandbox.folder / "jwt.key", "n" * 64)
    renewer = containers(release.pods["processor-views"])[-1]
    shell, *arguments = renewer["command"]
    env = local_environment(sandbox, renewer, admin.address)
    process = sandbox.start(*arguments, program=shell, env=env)
    wait_until(lambda: token.read_text() != first, lambda: f"a new token\n{process.log}")
    process.stop()
    claims = jwt.decode(token.read_text().strip(), "n" * 64, ["HS256"])
    assert (claims["sub"], claims["roles"]) == ("processor-views", ["admin"])


def test_old_backups_go_only_for_a_good_one_and_the_chosen_one_is_restored(sandbox, dead_address):
    release = variant("backup")
    admin = serve(sandbox, release)
    admin.sql("create table t (id int64 primary key); insert into t values (7)")
    folder = sandbox.folder / "backups"
    folder.mkdir()
    old = [f"ns.t-livegrid-200{year}0101T000000Z.backup" for year in range(3)]
    others = {"ns.t-livegrid-b-19990101T000000Z.backup", "notes.txt"}
    for name in (*old, *others):
        (folder / name).touch()

    run(sandbox, release, "backup", dead_address, status=1)
    assert set(os.listdir(folder)) == {*old, *others}
    run(sandbox, release, "backup", admin.address)
    kept, new = sorted(set(os.listdir(folder)) - others)
    assert kept == old[-1]
    assert others < set(os.listdir(folder))

    admin.sql("insert into t values (8)")
    (folder / new).rename(folder / "chosen one.backup")
    run(sandbox, release, "restore", admin.address)
    assert admin.column("select id from t") == [7]


def test_a_backup_clears_what_killed_jobs_of_its_own_grid_have_left(sandbox, server):
    folder = sandbox.folder / "backups"
    folder.mkdir()
    unchecked = "ns.t-livegrid-20000101T000000Z.backup.unchecked"
    left = {unchecked, f"{unchecked}.aBc123"}
    foreign = unchecked.replace("livegrid", "livegrid-b")
    for name in (*left, foreign):
        (folder / name).touch()
        os.utime(folder / name, (0, 0))
    running = unchecked.replace("2000", "2001")
    (folder / running).touch()

    release = render({"backup.enabled": True, "access.enabled": False})
    run(sandbox, release, "backup", server.address)
    assert {name for name in os.listdir(folder) if "unchecked" in name} == {foreign, running}


DNS = "kubernetes.default.svc.cluster.local"
NODES = "t-livegrid-node.ns.svc.cluster.local"


@pytest.mark.parametrize(
    ("event", "names", "refusal"),
    [
        ("pre-upgrade", [], "is DNS down"),
        ("pre-upgrade", [DNS], None),
        ("pre-upgrade", [DNS, NODES], "does not answer; if this upgrade mends"),
        ("pre-rollback", [DNS, NODES], None),
        ("pre-rollback", [DNS, NODES, f"t-livegrid-node-1.{NODES}"], "removes t-livegrid-node-1"),
    ],
)
def test_what_a_hook_does_without_an_answer(sandbox, event, names, refusal):
    sandbox.file("names", "\n".join(names))
    sandbox.file("getent", '#!/bin/sh\ngrep -qxF "$2" names || exit 2').chmod(0o755)
    sandbox.file("livegrid", "#!/bin/sh\nexit 1").chmod(0o755)
    sandbox.file("sleep", "#!/bin/sh").chmod(0o755)
    result = run(sandbox, variant("trial"), event, "", status=1 if refusal else 0)
    assert refusal in result.stderr if refusal else "going on" in result.stdout


def test_nodes_are_drained_before_they_go_and_used_again_when_they_return(tmp_path):
    with contextlib.closing(Cluster(Sandbox(tmp_path))) as grid:
        grid.start_etcd()
        shape = ("--partitions=3", "--replicas=1")
        first, *last = (grid.add_node(f"t-livegrid-node-{i}", *shape) for i in range(3))
        grid.add_gateway()
        for node in (first, *last):
            node.await_ready()
        grid.run("status", "--wait=60s")
        grid.sql("create table t (id int64 primary key); insert into t values (1), (2), (3), (4)")

        def hook(event, count, **options):
            values = {"access.enabled": False, "grid": {"replicas": 1, "minInSync": 1}}
            release = render(values | {"node.count": count})
            return run(grid.sandbox, release, event, grid.address, **options)

        def replicas():
            return [row["replicas"] for row in grid.sql("select * from sys.nodes order by name")]

        hook("pre-upgrade", 1)
        assert replicas() == [3, 0, 0]
        for node in last:
            node.process.stop()
        hook("pre-upgrade", 1)

        hook("pre-rollback", 3)
        for node in last:
            node.start().await_ready()
        grid.run("status", "--wait=60s")
        assert replicas() == [1, 1, 1]
        assert grid.column("select id from t") == [1, 2, 3, 4]

        first.process.kill()
        assert "--no-hooks" in hook("pre-upgrade", 3, status=1, WAIT="100ms").stderr
        hook("pre-rollback", 3)
