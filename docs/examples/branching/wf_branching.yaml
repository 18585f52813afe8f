# Takes one of two paths, and joins them again.
#   pawl run wf_branching.yaml --param LOAD_DATE=2027-01-31
workflow: wf_branching
parameters:
  LOAD_DATE: {type: date, default: 2027-01-15}
tasks:
  month_end:
    decision: $$LOAD_DATE = LAST_DAY($$LOAD_DATE)
  close_month:
    after: [{task: month_end, when: $month_end.Condition}]
    command: echo "closing the month of $LOAD_DATE"
  load_day:
    after: [{task: month_end, when: NOT $month_end.Condition}]
    command: echo "loading $LOAD_DATE"
    timeout: 10m
    retries: 2
    retry-delay: 30s
  report:
    after: [close_month, load_day]
    join: any
    command: echo "done with $LOAD_DATE"
    fail-parent-if-not-run: true
