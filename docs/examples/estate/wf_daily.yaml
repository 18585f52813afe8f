# Loads each region's file for the run date, and then has another workflow write the report.
#   pawl test .
#   pawl run wf_daily.yaml --date 2027-01-31
workflow: wf_daily
variables:
  REGIONS: {type: integer}
tasks:
  tables:
    sql:
      connection: dwh
      statements: CREATE TABLE IF NOT EXISTS daily_sales (day DATE, region TEXT, product TEXT, total DECIMAL(12,2))
  regions:
    after: [tables]
    for-each:
      in: [north, south]
      as: REGION
      parallel: 2
      tasks:
        load:
          session:
            sources:
              orders: {file: in/$$REGION.csv, columns: {day: date, amount: "decimal(12,2)"}}
            checks:
              has_products: SELECT count(*) = count(product) FROM orders
            targets:
              - connection: dwh
                table: daily_sales
                pre-sql: DELETE FROM daily_sales WHERE day = $RunDate AND region = $$REGION
                sql: >
                  SELECT day, $$REGION AS region, product, sum(amount) AS total
                  FROM orders WHERE day = $RunDate GROUP BY day, product
  count:
    after: [regions]
    sql:
      connection: dwh
      set: {REGIONS: SELECT count(DISTINCT region) FROM daily_sales WHERE day = $RunDate}
  report:
    after: [{task: count, when: $$REGIONS > 0}]
    call: {workflow: wf_report}
