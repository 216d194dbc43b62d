update kinds set b = null, i = null, f = null, d = null, s = null, y = null, ts = null where id = 4;
insert into kinds values (5, true, -5, 0.1, 12.5, 'seven b', x'ff', '2020-02-29T12:00:00.5Z');

update orders set amount = 21, note = 'x' where owner = 'ann' and id = 2;
update orders set amount = 6 where owner = 'bob' and id = 2;
