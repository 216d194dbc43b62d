drop view if exists bitstamp_book;
drop table if exists bitstamp_events;

-- The latest event of each kind for each order, in the feed's own columns.
create table bitstamp_events (
  id int64, timestamp timestamp, exchange_timestamp timestamp, price decimal(12,2), volume int64,
  action string, direction string,
  primary key (id, action)) partition by (id);

-- The orders that have been created and not deleted, whichever of the two arrived first.
create view bitstamp_book as
select created.id, created.direction,
       coalesce(changed.price, created.price) as price,
       coalesce(changed.volume, created.volume) * 0.00000001 as btc
from bitstamp_events created
left join bitstamp_events changed on changed.id = created.id and changed.action = 'changed'
left join bitstamp_events deleted on deleted.id = created.id and deleted.action = 'deleted'
where created.action = 'created' and deleted.id is null;
