"""The live grid: changes, values, scrolling and outages."""

import pytest
from console import CONNECTION, GRID, STATE
from selenium.webdriver import Keys

from harness import wait_until

MILLION = 1_000_000


@pytest.fixture(scope="module")
def million(shared):
    """In its table `big`, the row of rank r has the id r and the n 7r."""
    shared.sql("create table big (id int64 primary key, n int64)")
    shared.load("big", ["id,n", *(f"{i},{7 * i}" for i in range(1, MILLION + 1))])
    return shared


def drag_bar(console, share):
    grid = console.find(GRID)
    console.script(
        "const [e, share] = arguments; e.scrollTop = share * (e.scrollHeight - e.clientHeight)",
        grid,
        share,
    )


def await_ranks(console, condition, id_of=lambda rank: rank):
    """Waits until no row in view is missing, and checks that each is the row of its rank."""

    def settled():
        rows = console.table(".grid-body [role=row]")
        ranks = [int(row[0].replace(",", "")) for row in rows]
        return rows and all(row[1] for row in rows) and condition(ranks) and (rows, ranks)

    rows, ranks = wait_until(settled, lambda: f"other rows than {console.rows()}")
    assert ranks == list(range(ranks[0], ranks[-1] + 1))
    assert [row[1:] for row in rows] == [[str(id_of(r)), str(7 * id_of(r))] for r in ranks]
    return ranks


def test_a_typed_query_shows_its_rows_and_marks_their_changes(console, shared):
    shared.sql("""create table orders (id int64 primary key, symbol string, volume int64);
        insert into orders values (1, 'ALV', 5000), (2, 'BMW', 2000), (3, 'SAP', 10)""")
    console.open(shared)
    console.find("textarea").send_keys("select * from orders where volume > 1000")
    console.click("Run")
    console.expect_values(("1", "ALV", "5000"), ("2", "BMW", "2000"))
    assert console.text(STATE) == "Live"
    assert console.texts(".sql-keyword")[:3] == ["select", "from", "where"]

    marks = console.record_marks()
    shared.sql("update orders set volume = 5001 where id = 1")
    shared.sql("update orders set volume = 1999, symbol = 'VOW' where id = 2")
    console.expect_values(("1", "ALV", "5001"), ("2", "VOW", "1999"))
    assert marks() == [["1999", "down"], ["5001", "up"], ["VOW", "other"]]

    shared.sql("update orders set volume = 1010 - volume / 2 where id = 1 or id = 3")
    console.expect_values(("2", "VOW", "1999"), ("3", "SAP", "1005"))
    assert console.text(".result-size") == "2 rows"


def test_markup_in_values_and_names_stays_text(console, shared):
    markup = "<img src=x onerror=window.ran=1><b>x</b>&amp;"
    name = f'"{markup}"'
    shared.sql(f"""create table {name} ({name} string primary key, n int64);
        insert into {name} values ('{markup}', 1), ('</div><script>window.ran=1</script>', 2)""")
    console.open(shared)
    console.click(f"Query {markup}")
    console.expect_values(("</div><script>window.ran=1</script>", "2"), (markup, "1"))
    assert console.texts("[role=columnheader]") == ["", markup, "n"]
    console.expect_part(".bars", markup)
    console.expect_part(".schema", markup)
    console.click(markup, among="[role=gridcell]")
    console.expect_text(".inspector code", markup)
    planted = "return document.querySelectorAll('main img, main script').length"
    assert console.script(planted) == 0

    console.click("Subscriptions")
    console.expect_part(".panel", f"select * from {name}")
    assert console.script(planted) == 0
    console.click("Query", among="nav a")
    console.run(f'select "{markup}?" from {name}')
    console.expect_part(".problem-message", f"{markup}?")
    assert console.script(planted) == 0
    assert console.script("return window.ran") is None


def test_values_keep_every_digit_and_null_is_not_text(console, shared, table):
    decimal = "-9999999999999999999999999999.9999999999"
    shared.sql(f"""create table {table} (id int64 primary key, d decimal(38,10), f double,
            s string, t timestamp, b bytes, ok bool);
        insert into {table} values
            (9223372036854775806, {decimal}, 1.7976931348623157e308, 'NULL',
                '2262-04-11T23:47:16.854775807Z', x'00ff', true),
            (9223372036854775807, 1.5, -1.7976931348623157e308, null, null, null, null)""")
    console.open(shared, q=f"select * from {table}")
    console.expect_values(
        (
            *("9223372036854775806", decimal, "1.7976931348623157e+308", "NULL"),
            *("2262-04-11T23:47:16.854775807Z", "AP8=", "true"),
        ),
        ("9223372036854775807", "1.5000000000", "-1.7976931348623157e+308", *["NULL"] * 4),
    )
    styles = "return [...document.querySelectorAll('.grid-body [role=row] > :nth-child(5)')]"
    assert console.script(f"{styles}.map((e) => getComputedStyle(e).fontStyle)") == [
        "normal",
        "italic",
    ]
    cut = "[...document.querySelectorAll('.number')].filter((e) => e.scrollWidth > e.clientWidth)"
    assert console.script(f"return {cut}.length") == 0

    marks = console.record_marks()
    shared.sql(f"update {table} set d = d + 0.0000000001 where ok")
    console.expect(marks, [["-9999999999999999999999999999.9999999998", "up"]])


def test_a_million_rows_scroll_by_moving_one_small_window(console, million):
    console.open(million, q="select * from big -- with no order, and a comment")
    await_ranks(console, lambda ranks: ranks[0] == 1)
    assert console.text(".result-size") == "1,000,000 rows"
    listed = "select id, query from sys.subscriptions where table_name = 'big'"
    [before] = million.sql(listed)
    marks = console.record_marks()

    drag_bar(console, 0.5)
    first = await_ranks(console, lambda ranks: abs(ranks[0] - MILLION / 2) < 50)[0]
    [after] = million.sql(listed)
    *_, limit, _, offset = after["query"].split()
    assert after["id"] == before["id"]
    assert int(limit) < 200 and int(offset) < first < int(offset) + int(limit)

    # Though the bar is scaled, the wheel skips no row. Each is 28 pixels high.
    console.turn_wheel(280)
    await_ranks(console, lambda ranks: ranks[0] == first + 10)

    drag_bar(console, 1)
    await_ranks(console, lambda ranks: ranks[-1] == MILLION)
    console.click("Nodes")
    console.find(".report")
    console.click("Query", among="nav a")
    await_ranks(console, lambda ranks: ranks[-1] == MILLION)
    assert marks() == []
    million.sql(f"update big set n = 1 where id = {MILLION}")
    console.expect(marks, [["1", "down"]])


@pytest.mark.parametrize(
    ("window", "size", "skipped"),
    [("limit 500 offset 100", 500, 100), ("offset 700", 300, 700), ("limit 2 * 200", 400, 0)],
)
def test_a_query_scrolls_within_its_own_limit_and_offset(console, million, window, size, skipped):
    def id_of(rank):
        return 1001 - skipped - rank

    console.open(million, q=f"select * from big where id <= 1000 order by n desc {window};")
    await_ranks(console, lambda ranks: ranks[0] == 1, id_of)
    assert console.text(".result-size") == f"{size} rows"
    drag_bar(console, 1)
    await_ranks(console, lambda ranks: ranks[-1] == size, id_of)


def test_the_keyboard_moves_through_cells_and_sorts(console, million):
    console.open(million, q="select * from big where id <= 1000 limit 900")
    await_ranks(console, lambda ranks: ranks[0] == 1)
    console.find(GRID).send_keys(Keys.DOWN, Keys.DOWN, Keys.RIGHT)
    console.expect_text(".inspector code", "14")
    console.press(Keys.END, control=True)
    console.expect_text("#active-cell", "6300")
    console.press(Keys.HOME, control=True)
    console.press(Keys.UP, Keys.ENTER)
    console.expect_text("[aria-sort=ascending]", "n")
    console.click("n", among="[role=columnheader]")
    console.expect_text("[aria-sort=descending]", "n")
    await_ranks(console, lambda ranks: ranks[0] == 1, lambda rank: 1001 - rank)
    assert console.sql == "select * from big where id <= 1000 order by n desc limit 900"


def test_a_lost_server_is_unmistakable_and_the_grid_catches_up_in_place(console, server):
    server.sql("create table t (id int64 primary key, n int64)")
    server.load("t", ["id,n", *(f"{i},{7 * i}" for i in range(1, 1001))])
    console.open(server, q="select * from t")
    await_ranks(console, lambda ranks: ranks[0] == 1)
    drag_bar(console, 1)
    await_ranks(console, lambda ranks: ranks[-1] == 1000)
    shown = console.values()

    server.process.kill()
    console.expect_text(STATE, "Stale")
    console.expect_text(CONNECTION, "Reconnecting")
    assert "No connection to the server" in console.text(".outage")
    assert console.browser.title == "Stale · Livegrid"
    assert console.find(f".stale {GRID}")
    assert console.values()[:10] == shown[:10]  # The warnings take the room of the last rows.

    server.start()
    server.sql("update t set n = -1 where id = 1000")
    console.expect_values(*shown[:-1], ("1000", "-1"))
    console.expect_text(STATE, "Live")
    assert console.text(CONNECTION) == "Connected"
    assert console.texts(".outage, .stale") == []
    assert console.browser.title == "Livegrid"
    drag_bar(console, 0)
    await_ranks(console, lambda ranks: ranks[0] == 1)


def test_a_query_that_is_stopped_or_ends_keeps_its_rows_and_says_so(console, shared, table):
    shared.sql(f"create table {table} (id int64 primary key); insert into {table} values (1)")
    running = f"select id from sys.subscriptions where table_name = '{table}'"
    console.open(shared, q=f"select * from {table}")
    console.expect_values(("1",))
    console.click("Stop")
    console.expect_text(STATE, "Stopped")
    console.expect(lambda: shared.sql(running), [])

    console.click("Run")
    console.expect_text(STATE, "Live")
    shared.sql(f"drop table {table}")
    console.expect_text(STATE, "Ended")
    assert "was dropped" in console.text(".result .notice")
    assert console.find(f".stale {GRID}")
    console.expect_values(("1",))


def test_a_result_over_the_memory_limit_says_so_and_is_not_sent_whole(console, sandbox):
    server = sandbox.serve("--max-query-memory", "1MiB")
    server.sql("create table t (id int64 primary key, s string)")
    server.load("t", ["id,s", *(f"{i},{'x' * 200}" for i in range(20_000))])
    console.open(server, q="select * from t")
    console.expect_part(".problem-message", "limit")
    assert console.rows() == []
