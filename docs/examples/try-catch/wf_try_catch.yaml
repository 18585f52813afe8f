# Falls back on yesterday's prices when today's cannot be had. The failure is caught, so the run succeeds.
#   pawl run wf_try_catch.yaml
workflow: wf_try_catch
variables:
  PRICES: {type: string, default: today}
tasks:
  get_prices:
    try:
      tasks:
        download: {command: test -e prices-today.csv}
      catch:
        fall_back: {assign: {PRICES: "'yesterday'"}}
  no_prices:
    after: [{task: get_prices, when: LENGTH($$PRICES) = 0}]
    control: fail-workflow
  use_prices:
    after: [get_prices]
    command: echo "using the prices of $PRICES"
    fail-parent-if-not-run: true
