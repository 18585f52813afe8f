# Loads a small star schema, a day at a time:
#   pawl run wf_star.yaml --param DAY=2027-01-30
#   pawl run wf_star.yaml --param DAY=2027-01-31
workflow: wf_star
parameters:
  DAY: {type: date, default: 2027-01-30}
variables:
  LAST_ORDER: {type: integer, default: 0, persistent: true}
tasks:
  s_tables:
    session:
      targets:
        - connection: dwh
          pre-sql: |
            CREATE TABLE IF NOT EXISTS dim_customer (
              customer_key integer PRIMARY KEY, customer_id integer NOT NULL, name text, city text,
              valid_from date NOT NULL, valid_to date);
            CREATE TABLE IF NOT EXISTS fact_order (
              order_id integer, customer_key integer NOT NULL REFERENCES dim_customer, day date, amount decimal(12,2))

  # A type-2 dimension: a customer who has changed gets a new row with a new key, and the old row is closed.
  s_customers:
    after: [s_tables]
    session:
      sources:
        customers: {file: in/customers_$$DAY.csv, columns: {customer_id: integer}}
        known: {connection: dwh, query: SELECT * FROM dim_customer WHERE valid_to IS NULL}
      steps:
        changed: |
          SELECT c.*, k.customer_key AS old_key
          FROM customers c LEFT JOIN known k USING (customer_id)
          WHERE k.customer_key IS NULL OR (c.name, c.city) IS DISTINCT FROM (k.name, k.city)
      checks:
        one_row_each: SELECT count(*) = count(DISTINCT customer_id) FROM customers
      targets:
        - connection: dwh
          table: dim_customer
          mode: update
          sql: SELECT old_key AS customer_key, $$DAY AS valid_to FROM changed WHERE old_key IS NOT NULL
        - connection: dwh
          table: dim_customer
          sequence: customer_key
          sql: SELECT customer_id, name, city, $$DAY AS valid_from FROM changed ORDER BY customer_id

  # Only the orders above the high-water mark, each with its customer's key as of the order's day. An order of an
  # unknown customer has no key, and so fails the session before anything is loaded.
  s_orders:
    after: [s_customers]
    session:
      sources:
        orders:
          file: in/orders.csv
          columns: {order_id: integer, customer_id: integer, day: date, amount: "decimal(12,2)"}
        customers: {connection: dwh, table: dim_customer}
      steps:
        fresh: SELECT * FROM orders WHERE order_id > $$LAST_ORDER AND day <= $$DAY
      set:
        LAST_ORDER: SELECT max(order_id) FROM fresh
      commit-interval: 2  # Only to show checkpoints; the default is 1,000,000.
      targets:
        - connection: dwh
          table: fact_order
          sql: |
            SELECT o.order_id, c.customer_key, o.day, o.amount
            FROM fresh o LEFT JOIN customers c
              ON c.customer_id = o.customer_id AND o.day >= c.valid_from AND (c.valid_to IS NULL OR o.day < c.valid_to)
        - file: out/revenue.csv
          append: true
          sql: SELECT day, count(*) AS orders, sum(amount) AS revenue FROM fresh GROUP BY day ORDER BY day
