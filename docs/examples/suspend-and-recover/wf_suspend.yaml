# Ends SUSPENDED, because a file is missing. Put that right and recover: extract does not run again.
#   pawl run wf_suspend.yaml
#   touch approved
#   pawl run wf_suspend.yaml --recover
workflow: wf_suspend
recovery: {suspend-on-error: true}
tasks:
  extract:
    command: date >> extracts.txt
  check_approval:
    after: [extract]
    command: test -e approved
  publish:
    after: [check_approval]
    command: echo published
