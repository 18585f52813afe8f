# Loads JSON messages such as {"id": 1, "customer": "Ada", "cents": 1250} from the queue "orders".
# Start an Artemis broker, make the table in tables.sql, and: pawl run wf_orders.yaml
workflow: wf_orders
tasks:
  s_orders:
    session:
      sources:
        messages: {connection: broker, queue: orders}
      targets:
        - connection: shop
          table: orders
          sql: >
            SELECT CAST(body ->> 'id' AS bigint) AS order_id,
                   body ->> 'customer' AS customer,
                   CAST(body ->> 'cents' AS bigint) AS cents
            FROM messages
      reject-limit: 100     # a message that is not JSON is set aside: see pawl rejects
      until: {idle: 3s}     # without this, it runs until pawl stop
