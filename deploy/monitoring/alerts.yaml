groups:
  - name: pawl
    rules:
      - alert: PawlNoMaster
        expr: sum by (job) (pawl_master) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No node is master, so no run starts or goes on. Check ZooKeeper and the shared storage with pawl doctor."

      - alert: PawlNodeDown
        expr: up{job="pawl"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: PawlNodeNotReady
        expr: pawl_ready == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} runs, and cannot reach a master."

      - alert: PawlRunNeedsAPerson
        expr: sum by (job, status) (increase(pawl_runs_ended_total{status=~"FAILED|TERMINATED|SUSPENDED"}[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "A run became {{ $labels.status }}. Find it with pawl runs --recoverable."

      - alert: PawlRepeatedFailovers
        expr: sum by (job) (increase(pawl_failovers_total[30m])) > 2
        labels: {severity: warning}
        annotations:
          summary: "The master keeps changing. Look for pauses of the nodes, ZooKeeper or the storage."

      - alert: PawlSafeMode
        expr: sum by (job) (pawl_safe_mode) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "No schedule fires and no run is recovered until pawl mode normal."

      - alert: PawlTasksQueued
        expr: sum by (job) (pawl_tasks_queued) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Tasks have waited for a node for half an hour. pawl status says for what."

      - alert: PawlSlowJournal
        expr: histogram_quantile(0.99, sum by (job, le) (rate(pawl_journal_sync_seconds_bucket[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The shared storage is slow to sync, which delays every start and task."

      - alert: PawlRealTimeLag
        expr: max by (job) (pawl_realtime_lag_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A real-time session is more than five minutes behind its source."

      - alert: PawlLoginFailures
        expr: sum by (job) (increase(pawl_login_failures_total[10m])) > 50
        labels: {severity: warning}
        annotations:
          summary: "Many logins fail. pawl audit shows from where."

      - alert: PawlAuditNotWritten
        expr: increase(pawl_audit_failures_total[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write the audit trail. The events are in its log."

      - alert: PawlCertificateExpires
        expr: pawl_certificate_expiry_seconds - time() < 30 * 86400
        labels: {severity: warning}
        annotations:
          summary: "The certificate of {{ $labels.instance }} has less than 30 days left."
