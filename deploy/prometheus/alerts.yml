# Alerts take the last value of 15 minutes, so that a missed scrape neither ends nor restarts one.
groups:
  - name: scoreline
    rules:
      # A figure from few rows is noise, so these two are kept only from 200 labelled rows up.
      - record: scoreline:quality
        expr: |
          max by (monitor, model, metric) (scoreline_monitor_metric{metric=~"accuracy_score|f1_score|roc_auc_score|r2_score"})
          and on (monitor, model) (scoreline_monitor_samples >= 200)
      - record: scoreline:quality
        labels:
          scope: segment
        expr: |
          max by (monitor, model, metric, segment, value) (scoreline_monitor_segment_metric{metric=~"accuracy_score|f1_score|roc_auc_score|r2_score"})
          and on (monitor, model, segment, value) (scoreline_monitor_segment_samples >= 200)
      - record: scoreline:estimate
        expr: max by (monitor, model, metric) (scoreline_monitor_estimate{metric=~"accuracy_score|f1_score|roc_auc_score"})

      - alert: ModelQualityDropped
        expr: last_over_time(scoreline:quality[15m]) < avg_over_time(scoreline:quality[7d] offset 1d) - 0.05
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.metric }} of {{ $labels.monitor }} is over 0.05 below last week's mean."

      # The upper bound has to be below the mean too, so that a few rows cannot raise this.
      - alert: EstimatedQualityDropped
        expr: |
          last_over_time(scoreline:estimate[15m]) < avg_over_time(scoreline:estimate[7d] offset 1d) - 0.05
          and max by (monitor, model, metric) (last_over_time(scoreline_monitor_estimate_upper[15m]))
            < avg_over_time(scoreline:estimate[7d] offset 1d)
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "The estimated {{ $labels.metric }} of {{ $labels.monitor }} is over 0.05 below last week's mean."

      # A window that slides is tested again and again, so this asks for more evidence than one test.
      - alert: ColumnDrifted
        expr: |
          max by (monitor, model, column) (last_over_time(scoreline_monitor_drifted[15m])) == 1
          and max by (monitor, model, column) (last_over_time(scoreline_monitor_drift_p_value[15m])) < 1e-5
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.column }} of {{ $labels.monitor }} has drifted from the reference."

      - alert: PredictionsStopped
        expr: |
          time() - max by (monitor) (last_over_time(scoreline_monitor_last_prediction_timestamp_seconds[15m]))
          > clamp_max(max by (monitor) (last_over_time(scoreline_monitor_window_seconds[15m])), 2 * 86400)
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.monitor }} has had no prediction for two days, or for its whole window."

      # Labels may come in monthly batches, so a pause counts only while some that are due are missing.
      - alert: LabelsStopped
        expr: |
          time() - max by (monitor) (last_over_time(scoreline_monitor_last_label_timestamp_seconds[15m])) > 2 * 86400
          unless on (monitor) max by (monitor) (max_over_time(scoreline_monitor_unlabelled[2d])) == 0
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
          unless on (monitor) time() - last_over_time(scoreline_monitor_labels_due_timestamp_seconds[15m]) < 7 * 86400
          unless on (monitor) max by (monitor) (max_over_time(scoreline_monitor_unlabelled[7d])) == 0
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
