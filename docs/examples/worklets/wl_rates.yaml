worklet: wl_rates
execute-once: true
tasks:
  fetch:
    command: echo "fetched in run $PAWL_RUN_ID" >> rates.txt
