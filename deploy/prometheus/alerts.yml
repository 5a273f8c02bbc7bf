# Alerts take the last value of 15 minutes, so that a missed scrape neither ends nor restarts one.
groups:
  - name: scoreline
    rules:
      # A figure from few rows is noise, so these two are kept only from 200 labelled rows up.
      - record: scoreline:quality
        expr: |
          max by (monitor, metric) (scoreline_monitor_metric{metric=~"accuracy_score|f1_score|roc_auc_score|r2_score"})
          and on (monitor) (scoreline_monitor_samples >= 200)
      - record: scoreline:quality
        labels:
          scope: segment
        expr: |
          max by (monitor, metric, segment, value) (scoreline_monitor_segment_metric{metric=~"accuracy_score|f1_score|roc_auc_score|r2_score"})
          and on (monitor, segment, value) (scoreline_monitor_segment_samples >= 200)

      - alert: ModelQualityDropped
        expr: last_over_time(scoreline:quality[15m]) < avg_over_time(scoreline:quality[7d] offset 1d) - 0.05
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.metric }} of {{ $labels.monitor }} is over 0.05 below last week's mean."

      - alert: LabelsStopped
        expr: time() - max by (monitor) (last_over_time(scoreline_monitor_last_label_timestamp_seconds[15m])) > 2 * 86400
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.monitor }} has had no label for two days."

      # The week is read from history, since any gap in the scrapes would restart a `for`.
      - alert: LabelsNeverCame
        expr: |
          max by (monitor) (last_over_time(scoreline_monitor_predictions[15m])) > 0
          and on (monitor) max_over_time(scoreline_monitor_predictions[7d] offset 7d) > 0
          unless on (monitor) max_over_time(scoreline_monitor_labelled_predictions[7d]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.monitor }} has had predictions for a week, and none has a label."

      # Without this, the alerts above would go quiet just when nothing is being measured.
      - alert: MonitorsNotMeasured
        expr: absent(scoreline_store_up == 1) or max by (monitor) (last_over_time(scoreline_monitor_window_measured[15m])) == 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: The store cannot be read, or a monitor's window is too large to measure.
