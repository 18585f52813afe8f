# Runs at 02:30 on working days, once the folder is deployed and the schedule is on.
#   pawl deploy . && pawl schedule scheduling/wf_nightly on
workflow: wf_nightly
schedule:
  cron: "30 2 * * MON-FRI"
  zone: Europe/Berlin
  holidays: [2027-01-01, 2027-03-26, 2027-03-29]
  enabled: false
priority: 2
deadline: 3h
notify:
  on: [failed, terminated, deadline]
  webhook: {url-env: ALERT_URL}
tasks:
  load:
    command: echo "run $PAWL_RUN_ID on $PAWL_NODE"
