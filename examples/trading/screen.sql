-- title: BTC/USD
select max(case direction when 'bid' then price end) as bid, min(case direction when 'ask' then price end) as ask, min(case direction when 'ask' then price end) - max(case direction when 'bid' then price end) as spread from bitstamp_book
-- title: Feed
select max(timestamp) as time from bitstamp_events

-- title: Bids
select price, sum(btc) as btc, count(*) as orders from bitstamp_book where direction = 'bid' group by price order by price desc limit 8
-- title: Asks
select price, sum(btc) as btc, count(*) as orders from bitstamp_book where direction = 'ask' group by price order by price limit 8

-- title: Largest orders
select distinct id, direction, price, btc from bitstamp_book order by btc desc, id limit 5
