# Called by wf_daily, whose run date it gets.
workflow: wf_report
tasks:
  write:
    session:
      sources:
        sales: {connection: dwh, query: "SELECT region, total FROM daily_sales WHERE day = $RunDate"}
      targets:
        - file: report_$RunDate.csv
          sql: SELECT region, sum(total) AS total FROM sales GROUP BY region ORDER BY region
