groups:
  - name: inbox-assets
    rules:
      - alert: InboxLoadTooLong
        expr: inbox_running_task_seconds > 600 or inbox_last_task_seconds > 600
        labels: {severity: warning}
        annotations: {summary: "A load of {{ $labels.feed }} has taken over ten minutes"}
      - alert: InboxManyRetries
        expr: increase(inbox_retries_total[1d]) > 3
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.feed }} needed over three retries in a day"}
      - alert: InboxQuarantined
        expr: inbox_quarantined > 0
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.feed }} has a quarantined delivery"}
      - alert: InboxLate
        expr: inbox_late > 0
        labels: {severity: critical}
        annotations: {summary: "A file of {{ $labels.feed }} is late"}
      - alert: InboxDown
        expr: time() - inbox_last_pass_timestamp_seconds > 900 or absent(inbox_last_pass_timestamp_seconds)
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "inbox-assets has made no pass for fifteen minutes"}
