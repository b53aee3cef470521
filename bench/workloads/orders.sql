-- SPDX-License-Identifier: GPL-2.0-only
-- Loads, indexes, joins, groups and updates @rows rows.
CREATE TABLE customer(id INTEGER PRIMARY KEY, name TEXT, region INTEGER);
CREATE TABLE sale(id INTEGER PRIMARY KEY, customer INTEGER, amount REAL, note TEXT);
INSERT INTO customer SELECT value, printf('name-%x', value * 2654435761 % 1000003), value % 50
	FROM generate_series(1, @rows / 10);
INSERT INTO sale SELECT value, 1 + value * 7919 % (@rows / 10), value % 997 / 4.0,
	printf('%d of %x', value % 13, value * 40503 % 65521) FROM generate_series(1, @rows);
CREATE INDEX sale_by_customer ON sale(customer);
CREATE INDEX sale_by_note ON sale(note);
SELECT region, count(*), sum(amount) FROM sale JOIN customer ON customer.id = customer GROUP BY region;
SELECT count(DISTINCT note) FROM sale WHERE note LIKE '%a%';
UPDATE sale SET amount = amount * 1.1, note = upper(note) WHERE id % 3 = 0;
SELECT name, total FROM customer JOIN (SELECT customer, sum(amount) total FROM sale GROUP BY 1)
	ON id = customer ORDER BY total DESC, name LIMIT 10;
DELETE FROM sale WHERE customer % 4 = 0;
