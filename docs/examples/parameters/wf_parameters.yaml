# Takes values from a PowerCenter parameter file, and counts its own runs.
#   pawl run wf_parameters.yaml
#   pawl run wf_parameters.yaml --param REGION=APAC
workflow: wf_parameters
parameter-file: nightly.param
parameters:
  REGION: {type: string}
  LOAD_DATE: {type: date}
variables:
  BATCH: {type: integer, default: 0, persistent: true}
  LABEL: {type: string}
tasks:
  next_batch:
    assign:
      BATCH: $$BATCH + 1
      LABEL: $$REGION || '-' || TO_CHAR($$LOAD_DATE, 'YYYYMMDD') || '-' || LPAD($$BATCH, 4, '0')
  load:
    after: [next_batch]
    command: echo "loading $LABEL"
  audit:
    after: [load]
    command: echo "auditing $REGION"
