# One branch delivers a file after a while; the others wait for it, and for each other. No wait holds a slot.
#   pawl run wf_waiting.yaml
workflow: wf_waiting
tasks:
  pause:
    timer: {delay: 500ms}
  deliver:
    after: [pause]
    command: touch orders.ready
  arrival:
    wait: {file: orders.ready, delete: true}
    timeout: 1m
  announce:
    after: [arrival]
    raise: orders_arrived
  listen:
    wait: {event: orders_arrived}
  load:
    after: [listen]
    command: test ! -e orders.ready
    fail-parent-if-not-run: true
