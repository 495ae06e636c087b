# `critical`: customers are waiting. `warning`: look during the day. No alert fires for a fault that heals in a minute.
groups:
  - name: octavo-services
    rules:
      - alert: OctavoServiceDown
        # Every service exports this gauge. Unlike `up == 0`, its absence also shows a service that has no pod at all.
        expr: |
          absent(octavo_outbox_age_seconds{job="octavo-api"})
          or absent(octavo_outbox_age_seconds{job="octavo-pipeline"})
          or absent(octavo_outbox_age_seconds{job="octavo-billing"})
          or absent(octavo_outbox_age_seconds{job="octavo-notifier"})
          or absent(octavo_outbox_age_seconds{job="octavo-reconciler"})
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "No replica of {{ $labels.job }} answers."
          description: Read its log. A bad setting stops start-up and is named there. Its work waits, and none is lost.

      - alert: OctavoAnalyticsDown
        expr: absent(octavo_outbox_age_seconds{job="octavo-analytics"})
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The daily figures stand still.
          description: Read the log of analytics. It catches up when it is back. Delete this rule if you do not run it.

      - alert: OctavoReplicaRestarting
        expr: changes(process_start_time_seconds{job=~"octavo-.+"}[30m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has restarted {{ $value }} times in half an hour."
          description: See whether it ran out of memory, or failed /healthz, which names the loop that is stuck.

      - alert: OctavoLoopFailing
        expr: count by (job) (rate(octavo_loop_failures_total[2m]) > 0)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} keeps failing and trying again."
          description: It usually cannot reach PostgreSQL or Kafka. Its log names the loop and the error.

      - alert: OctavoApiFailing
        expr: sum(rate(octavo_http_answers_total{status=~"5.."}[5m])) / sum(rate(octavo_http_answers_total[5m])) > 0.05
        for: 6m
        labels: {severity: critical}
        annotations:
          summary: "The API fails {{ $value | humanizePercentage }} of its requests."
          description: Search its log for "A request failed". A 503 means that something it needs is out of reach.

  - name: octavo-messages
    rules:
      - alert: OctavoOutboxStuck
        expr: max by (job) (octavo_outbox_age_seconds) > 120
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "A message of {{ $labels.job }} has waited {{ $value | humanizeDuration }} to be sent or answered."
          description: See that Kafka, the pipeline and billing are running, then run `octavo admin dead-letters`.

      - alert: OctavoConsumerBehind
        expr: sum by (job, topic) (octavo_consumer_lag) > 10000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} has {{ $value | humanize }} messages of {{ $labels.topic }} to read."
          description: Add replicas, up to one for each partition, unless PostgreSQL is what is slow.

      - alert: OctavoDeadLetters
        expr: max(octavo_dead_letters) > 0
        labels: {severity: warning}
        annotations:
          summary: "Messages that could not be handled: {{ $value }}."
          description: List them with `octavo admin dead-letters`, and replay or discard each. They are counted hourly.

  - name: octavo-work
    rules:
      - alert: OctavoPagesNotMoving
        # Long enough for a cold start.
        expr: |
          max(octavo_pages_waiting) > 0
          unless sum(increase(octavo_runpod_outcomes_total{outcome="completed"}[5m])) > 0
        for: 20m
        labels: {severity: critical}
        annotations:
          summary: "Pages wait ({{ $value }}), and none has been translated for 20 minutes."
          description: Run `octavo admin findings`. If the endpoint is not among them, see whether RunPod has GPUs for it.

      - alert: OctavoEndpointFailing
        expr: |
          sum(increase(octavo_runpod_outcomes_total{outcome=~"failed|lost"}[15m]))
            / sum(increase(octavo_runpod_outcomes_total[15m])) > 0.2
          and sum(increase(octavo_runpod_outcomes_total{outcome=~"failed|lost"}[15m])) > 20
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the endpoint's jobs fail."
          description: You pay for them and customers do not. The pipeline logs each as AttemptFailed, with its book.

      - alert: OctavoPaymentProviderFailing
        expr: |
          sum by (provider) (rate(octavo_payment_requests_total{outcome=~"none|401|403|5.."}[10m]))
            / sum by (provider) (rate(octavo_payment_requests_total[10m])) > 0.5
        for: 12m
        labels: {severity: critical}
        annotations:
          summary: "Most requests to {{ $labels.provider }} fail."
          description: Check its key and its status page. Payments made meanwhile are credited when it answers again.

  - name: octavo-audit
    rules:
      - alert: OctavoFindings
        expr: max by (check) (octavo_findings_unacknowledged) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The check {{ $labels.check }} has findings: {{ $value }}."
          description: "`octavo admin findings` gives the remedy of each. Acknowledging them ends this alert."

      - alert: OctavoChecksStalled
        # Some checks run every minute.
        expr: time() - max(octavo_check_last_run_timestamp_seconds) > 600
        labels: {severity: warning}
        annotations:
          summary: "The reconciler has run no check for {{ $value | humanizeDuration }}."
          description: Until it does, no finding can open. Read its log, and run `octavo admin checks`.
