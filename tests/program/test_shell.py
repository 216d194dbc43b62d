"""`livegrid sql` on a terminal."""

import re
import signal
import stat

import pytest

PROMPT = "livegrid>"
UP, CONTROL_C, CONTROL_D = "\x1b[A", "\x03", "\x04"


class Shell:
    def __init__(self, server, terminal):
        self.terminal = terminal
        terminal.clear()
        self.process = terminal.start(server.sandbox, "sql", "--server", server.address)
        self.await_line(PROMPT)

    def await_line(self, text):
        self.terminal.await_screen(lambda screen: screen.split("\n")[-1].strip() == text)

    def type(self, keys, line=PROMPT, shows=""):
        """Waits for the screen to match `shows`, and for the line that is then being edited."""
        self.terminal.type(keys)
        self.terminal.await_screen(lambda screen: re.search(shows, screen, re.S))
        if line:
            self.await_line(line)

    def leave(self, keys=CONTROL_D):
        self.terminal.type(keys)
        self.terminal.await_exit(self.process)


@pytest.fixture
def shell(server, terminal):
    server.sql("create table orders (id int64 primary key, volume int64, venue string)")
    server.sql("insert into orders values (21, 1100, 'Köln'), (22, 2200, 'Wien')")
    return Shell(server, terminal)


def test_statements_span_lines_and_an_error_does_not_end_the_shell(shell):
    shell.type("select nothing from orders;\n", shows=r"error: .*nothing")
    shell.type("select id * 2\n", line="...>")
    shell.type("\tfrom orders where venue = 'Köln';\n", shows=r"\b42\n\(1 row\)")
    shell.leave("quit\n")


def test_the_history_outlives_the_shell(sandbox, server, terminal, shell):
    shell.type("select max(id) -- the newest\nfrom orders;\n", shows="1 row")
    shell.leave()
    assert stat.S_IMODE((sandbox.folder / ".livegrid_history").stat().st_mode) == 0o600
    again = Shell(server, terminal)
    again.type(UP, line=f"{PROMPT} select max(id) from orders;")
    again.type("\n", shows=r"\b22\b")


def test_tab_completes_keywords_tables_and_columns(shell):
    shell.type("sel\t* fr\tor\twh\t", line=f"{PROMPT} select * from orders whe")
    shell.type("r\tv\t", line=f"{PROMPT} select * from orders where v", shows=r"venue .* volume")
    shell.type("o\t> 2000;\n", shows="Wien")


def test_subscribe_is_a_live_table_until_control_c(server, shell):
    query = "subscribe id, volume from orders order by volume desc limit 2;\n"
    shell.type(query, line=None, shows=r"live.*22 +2200.*21 +1100")
    server.sql("insert into orders values (23, 3300, null)")
    shell.type("", line=None, shows=r"2 of 3 rows.*23 +3300.*22 +2200")
    shell.type(CONTROL_C, shows=r"23 +3300")
    server.await_metric("subscriptions", 0)
    shell.type("select count(*) from orders;\n", shows=r"\b3\n\(1 row\)")
    shell.leave()


def test_control_c_abandons_a_statement_and_not_the_shell(server, shell):
    shell.type("delete from orders\n", line="...>")
    shell.type(CONTROL_C)
    server.process.stop()
    for statement, error in {
        "select * from orders": "query was",
        "drop table t": "may not",
    }.items():
        shell.type(f"{statement};\n", line=None, shows=re.escape(f"{statement};") + r"\s*\n")
        shell.type(CONTROL_C, shows=error)
    server.start()
    shell.type("select count(*) from orders;\n", shows=r"\b2\n\(1 row\)")


def test_sigterm_gives_the_terminal_back(terminal, shell):
    shell.process.popen.send_signal(signal.SIGTERM)
    terminal.await_exit(shell.process)
