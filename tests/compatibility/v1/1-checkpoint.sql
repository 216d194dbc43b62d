create table kinds (id int64 primary key, b bool, i int64, f double, d decimal(38, 10), s string,
    y bytes, ts timestamp);
insert into kinds values
    (1, false, -9223372036854775808, -1.7976931348623157e308,
        -9999999999999999999999999999.9999999999, '', x'', '1677-09-21T00:12:43.145224192Z'),
    (2, true, 9223372036854775807, 5e-324, 0.0000000001, 'größe 漢 🙂', x'00ff000102030405',
        '2262-04-11T23:47:16.854775807Z'),
    (3, null, null, null, null, null, null, null),
    (4, true, 4, 4.5, 4.25, 'four', x'04', '2004-04-04T00:00:00Z');

create table orders (owner string, id int64, amount decimal(9, 2) not null,
    primary key (owner, id)) partition by (owner);
insert into orders values
    ('ann', 1, 10), ('ann', 2, 20.50), ('bob', 1, 7.25), ('bob', 2, 1), ('', 3, 3);
create view totals as select owner, sum(amount) as total, count(*) as n from orders group by owner;
create view flags as select o.amount, k.b from orders o join kinds k on k.id = o.id;

create table quotes (symbol string primary key, bid double, seq int64)
    version by (seq) ttl '36500 days';
insert into quotes values ('ALV', 271.5, 7);
create table sessions (id int64 primary key) ttl '1 hour';
insert into sessions values (1), (2);

create table gone (id int64 primary key);
insert into gone values (1), (2), (3);
create table counters (id int64 primary key, n int64);
insert into counters values (1, 0), (2, 0);
