"""What a person at a terminal sees."""

import re
import signal
import urllib.request


def test_a_subscription_is_a_table_that_updates_in_place(sandbox, server, terminal):
    def await_rows(*rows):
        terminal.await_screen(lambda screen: re.findall(r"(ALV|BMW)\W+(\d+)", screen) == list(rows))

    server.sql("create table t (symbol string primary key, volume int64)")
    server.sql("insert into t values ('BMW', 2200)")
    subscribe = terminal.start(sandbox, "subscribe", "select * from t", "--server", server.address)
    await_rows(("BMW", "2200"))
    server.sql("upsert into t values ('ALV', 1100), ('BMW', 3300)")
    await_rows(("ALV", "1100"), ("BMW", "3300"))
    server.sql("delete from t where symbol = 'ALV'")
    await_rows(("BMW", "3300"))
    subscribe.popen.send_signal(signal.SIGINT)
    terminal.await_exit(subscribe)


def test_titled_queries_stand_side_by_side_until_a_blank_line(sandbox, server, terminal):
    server.sql("create table t (id int64 primary key)")
    query = "select * from t\r\n"
    text = f"-- title: A\n{query}--TITLE:B\n-- why\n{query}\n-- title: C\n{query}-- D\n{query}"
    path = sandbox.file("queries.sql", text)
    subscribe = terminal.start(sandbox, "subscribe", "--file", path, "--server", server.address)
    layout = r"live  A .* live  B .*\n[^●]*● live  C [^●]*\n● live  0 rows.*\n  select \* from t"
    terminal.await_screen(lambda screen: re.search(layout, screen))
    terminal.type("q")
    terminal.await_exit(subscribe)
    once = server.run("subscribe", "--file", path, "--until-live", "--format", "table").stdout
    assert [table.split("\n")[0] for table in once.split("\n\n")] == [*"ABC", query.strip()]


def test_the_demo_moves_until_it_is_interrupted(sandbox, terminal):
    demo = terminal.start(sandbox, "demo")
    prices = set()
    address = terminal.await_screen(lambda s: re.search(r"at (http://\S+) or", s))[1]
    with urllib.request.urlopen(address) as console:
        assert b"console.js" in console.read()
    terminal.await_screen(lambda s: prices.update(re.findall(r"\d+\.\d+", s)) or len(prices) > 100)
    demo.popen.send_signal(signal.SIGINT)
    terminal.await_exit(demo)


def test_without_a_terminal_the_demo_ends_by_itself_and_leaves_nothing(sandbox):
    scratch = sandbox.folder / "scratch"
    scratch.mkdir()
    output = sandbox.run("demo", env={"TMPDIR": str(scratch)}).stdout
    leaders = re.findall(r"^\W+[A-Z]{4} +(\d+)$", output[output.rindex("leaderboard") :], re.M)
    assert len(leaders) == 5
    assert leaders == sorted(leaders, key=int, reverse=True)
    assert output.startswith("The console is at http://127.0.0.1:")
    assert "\x1b" not in output
    assert list(sandbox.folder.rglob("*")) == [scratch]
