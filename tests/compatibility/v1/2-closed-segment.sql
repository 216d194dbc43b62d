insert into gone values (4);
drop table gone;
delete from counters where id = 2;

update orders set amount = 4 where owner = 'ann' and id = 1;
delete from orders where owner = 'bob' and id = 1;
alter table orders add column note string;
insert into orders values ('cat', 1, 99.99, 'after the new column');

insert into quotes values ('BMW', 88.25, 3);
insert into sessions values (3);
-- It changes nothing, and so is stored as a renewal.
upsert into sessions values (2);
