-- Run on the opened data, to show that its definitions still hold.
upsert into quotes values ('ALV', 1, 7), ('BMW', 90.5, 4);
begin;
upsert into orders (owner, id, amount) values ('ann', 2, 1), ('ann', 3, 2);
commit;
create table gone (id int64 primary key);
