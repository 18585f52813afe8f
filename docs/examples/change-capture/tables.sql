-- In the PostgreSQL database, and in copy.db.
CREATE TABLE accounts (id integer PRIMARY KEY, owner text, cents bigint);
-- Only copy.db needs this one.
CREATE TABLE account_history (id integer, cents bigint, change text);
