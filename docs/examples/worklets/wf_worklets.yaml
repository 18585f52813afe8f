# A recovery unit, and a reusable worklet that two tasks use and that runs once.
#   pawl run wf_worklets.yaml
workflow: wf_worklets
tasks:
  europe:
    worklet:
      recovery-unit: true
      tasks:
        clear: {command: rm -f europe.txt}
        fill: {after: [clear], command: echo europe >> europe.txt}
  rates_for_europe:
    after: [europe]
    worklet: {use: wl_rates}
  rates_for_asia:
    after: [rates_for_europe]
    worklet: {use: wl_rates}
  fetched_once:
    after: [rates_for_asia]
    command: test "$(grep -c "run $PAWL_RUN_ID$" rates.txt)" = 1
