-- In shop.db. The table needs no key: each message lands once without one.
CREATE TABLE orders (order_id INTEGER, customer TEXT, cents INTEGER);
