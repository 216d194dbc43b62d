import pytest

ROW = {"symbol": "ALV", "id": 1, "volume": 10, "note": None}


@pytest.fixture(autouse=True)
def table(server):
    server.sql("""
        create table orders (symbol string, id int64, volume int64 not null, note string,
            primary key (symbol, id)) partition by (symbol);
        insert into orders values ('ALV', 1, 10, null)""")


def test_errors_name_their_cause_and_change_nothing(server):
    insert = "insert into orders (symbol, id, volume) values"
    for statement, words in {
        "create table orders (id int64 primary key)": ["already exists", "orders"],
        f"{insert} ('ALV', 1, 20)": ["already exists"],
        f"{insert} ('ALV', 2, null)": ["NULL", "volume"],
        f"{insert} ('ALV', 2, 'many')": ["many", "volume"],
        f"{insert} ('ALV', 2, {2**63})": ["overflow"],
        f"update orders set volume = volume + {2**63 - 1}": ["overflow"],
        "update orders set volume = volume / 0": ["zero"],
        f"begin; {insert} ('ALV', 2, 1); {insert} ('BMW', 2, 1); commit": ["partition"],
        f"begin; {insert} ('ALV', 2, 1); {insert} ('ALV', 1, 1); commit": ["already exists"],
        f"update orders set note = '{'x' * 2**21}'": ["limit"],
        f"select {'(' * 5000}1{')' * 5000} from orders": ["limit", "200"],
        "select volme from orders": ['"volme"', "^^^^^", '"volume"'],
        "select * from order_book": ["order_book"],
        "select * from orders where symbol > 3": ["STRING"],
        "select * form orders": ["form"],
    }.items():
        error = server.sql_error(statement)
        assert len(error) < 1000, "an error quotes at most 200 characters"
        for word in words:
            assert word in error, statement[:100]
    assert server.sql("select * from orders") == [ROW]


def test_a_script_prints_only_rows_and_stops_at_its_first_failure(server):
    script = """
        update orders set volume = 11;
        select volume from orders;
        insert into orders values ('ALV', 1, 0, null);
        update orders set volume = 12;"""
    assert server.run("sql", stdin=script, status=1).stdout == '{"volume":11}\n'
    assert server.column("subscribe volume from orders") == [11]


def test_a_transaction_sees_its_own_writes(server):
    server.sql("""
        begin;
        insert into orders values ('ALV', 2, 5, 'new; and quoted');
        update orders set volume = volume * 2 where symbol = 'ALV' and id = 2;
        delete from orders where symbol = 'ALV' and id = 1;
        commit""")
    assert server.sql("select id, volume, note from orders") == [
        {"id": 2, "volume": 10, "note": "new; and quoted"}
    ]


def test_the_catalogue_can_be_read(server):
    (table,) = server.sql("show tables")
    assert "orders" in table.values()
    assert [next(iter(column.values())) for column in server.sql("describe ORDERS")] == list(ROW)
    assert server.sql("drop table orders; drop table if exists orders; show tables") == []
