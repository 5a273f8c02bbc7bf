rule_files:
  - ../../deploy/prometheus/alerts.yml
evaluation_interval: 5m

tests:
  - name: a drop in quality fires once for both replicas, given enough rows
    interval: 5m
    input_series:
      - series: scoreline_monitor_metric{monitor="drops", metric="f1_score", instance="a"}
        values: 0.9x576 0.8x48
      - series: scoreline_monitor_metric{monitor="drops", metric="f1_score", instance="b"}
        values: 0.9x576 0.8x48
      - series: scoreline_monitor_samples{monitor="drops"}
        values: 5000x625
      - series: scoreline_monitor_metric{monitor="wobbles", metric="f1_score"}
        values: 0.9x576 0.88x48
      - series: scoreline_monitor_samples{monitor="wobbles"}
        values: 5000x625
      - series: scoreline_monitor_segment_metric{monitor="wobbles", metric="f1_score", segment="region", value="south"}
        values: 0.9x576 0.6x48
      - series: scoreline_monitor_segment_samples{monitor="wobbles", segment="region", value="south"}
        values: 300x625
      - series: scoreline_monitor_metric{monitor="tiny", metric="f1_score"}
        values: 0.9x576 0.5x48
      - series: scoreline_monitor_samples{monitor="tiny"}
        values: 20x625
    alert_rule_test:
      - { eval_time: 47h, alertname: ModelQualityDropped }
      - eval_time: 50h
        alertname: ModelQualityDropped
        exp_alerts:
          - exp_labels: { monitor: drops, metric: f1_score, severity: warning }
            exp_annotations: { summary: f1_score of drops is over 0.05 below last week's mean. }
          - exp_labels: { monitor: wobbles, metric: f1_score, scope: segment, segment: region, value: south, severity: warning }
            exp_annotations: { summary: f1_score of wobbles is over 0.05 below last week's mean. }

  - name: labels that stop, or never come
    interval: 5m
    input_series:
      - series: scoreline_monitor_last_label_timestamp_seconds{monitor="stops"}
        values: 0x2100
      - series: scoreline_monitor_last_label_timestamp_seconds{monitor="flows"}
        values: 0+300x2100
      - series: scoreline_monitor_predictions{monitor="flows"}
        values: 10x2100
      - series: scoreline_monitor_labelled_predictions{monitor="flows"}
        values: 5x2100
      - series: scoreline_monitor_predictions{monitor="never"}
        values: 10x2100
      - series: scoreline_monitor_labelled_predictions{monitor="never"}
        values: 0x2100
    alert_rule_test:
      - { eval_time: 47h, alertname: LabelsStopped }
      - eval_time: 49h
        alertname: LabelsStopped
        exp_alerts:
          - exp_labels: { monitor: stops, severity: warning }
            exp_annotations: { summary: stops has had no label for two days. }
      - eval_time: 169h
        alertname: LabelsNeverCame
        exp_alerts:
          - exp_labels: { monitor: never, severity: warning }
            exp_annotations: { summary: "never has had predictions for a week, and none has a label." }

  - name: missed scrapes neither restart nor end an alert
    interval: 5m
    input_series:
      - series: scoreline_monitor_predictions{monitor="never"}
        values: 10x500 stale 10x500 stale _x50 10x975 stale 10x10
      - series: scoreline_monitor_labelled_predictions{monitor="never"}
        values: 0x500 stale 0x500 stale _x50 0x975 stale 0x10
      - series: scoreline_monitor_last_label_timestamp_seconds{monitor="stops"}
        values: 0x599 stale 0x10
      - series: scoreline_monitor_metric{monitor="drops", metric="f1_score"}
        values: 0.9x576 0.8x16 stale 0.8x10
      - series: scoreline_monitor_samples{monitor="drops"}
        values: 5000x593 stale 5000x10
    alert_rule_test:
      - { eval_time: 167h, alertname: LabelsNeverCame }
      - eval_time: 169h10m
        alertname: LabelsNeverCame
        exp_alerts:
          - exp_labels: { monitor: never, severity: warning }
            exp_annotations: { summary: "never has had predictions for a week, and none has a label." }
      - eval_time: 50h
        alertname: LabelsStopped
        exp_alerts:
          - exp_labels: { monitor: stops, severity: warning }
            exp_annotations: { summary: stops has had no label for two days. }
      - eval_time: 50h
        alertname: ModelQualityDropped
        exp_alerts:
          - exp_labels: { monitor: drops, metric: f1_score, severity: warning }
            exp_annotations: { summary: f1_score of drops is over 0.05 below last week's mean. }

  - name: a store that cannot be read
    interval: 5m
    input_series:
      - series: scoreline_store_up
        values: 1x12 0x12
    alert_rule_test:
      - { eval_time: 1h, alertname: MonitorsNotMeasured }
      - eval_time: 90m
        alertname: MonitorsNotMeasured
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: "The store cannot be read, or a monitor's window is too large to measure." }

  - name: each model has its own quality, and a provisional figure has none
    interval: 5m
    input_series:
      - series: scoreline_monitor_metric{monitor="two", model="v1", metric="f1_score"}
        values: 0.9x625
      - series: scoreline_monitor_metric{monitor="two", model="v2", metric="f1_score"}
        values: 0.9x576 0.8x48
      - series: scoreline_monitor_samples{monitor="two", model="v1"}
        values: 5000x625
      - series: scoreline_monitor_samples{monitor="two", model="v2"}
        values: 5000x625
      - series: scoreline_monitor_metric{monitor="provisional", metric="f1_score"}
        values: 0.9x576 stale
      - series: scoreline_monitor_samples{monitor="provisional"}
        values: 5000x625
    alert_rule_test:
      - eval_time: 50h
        alertname: ModelQualityDropped
        exp_alerts:
          - exp_labels: { monitor: two, model: v2, metric: f1_score, severity: warning }
            exp_annotations: { summary: f1_score of two is over 0.05 below last week's mean. }

  - name: an estimate that falls, beyond its own uncertainty
    interval: 5m
    input_series:
      - series: scoreline_monitor_estimate{monitor="falls", metric="f1_score"}
        values: 0.9x576 0.8x48
      - series: scoreline_monitor_estimate_upper{monitor="falls", metric="f1_score"}
        values: 0.92x576 0.82x48
      - series: scoreline_monitor_estimate{monitor="tiny", metric="f1_score"}
        values: 0.9x576 0.8x48
      - series: scoreline_monitor_estimate_upper{monitor="tiny", metric="f1_score"}
        values: 0.95x625
      - series: scoreline_monitor_estimate{monitor="wobbles", metric="f1_score"}
        values: 0.9x576 0.88x48
      - series: scoreline_monitor_estimate_upper{monitor="wobbles", metric="f1_score"}
        values: 0.91x576 0.89x48
    alert_rule_test:
      - { eval_time: 47h, alertname: EstimatedQualityDropped }
      - eval_time: 50h
        alertname: EstimatedQualityDropped
        exp_alerts:
          - exp_labels: { monitor: falls, metric: f1_score, severity: warning }
            exp_annotations: { summary: The estimated f1_score of falls is over 0.05 below last week's mean. }

  - name: drift that lasts, is large, and is beyond doubt
    interval: 5m
    input_series:
      - series: scoreline_monitor_drifted{monitor="m", column="stuck", instance="a"}
        values: 0x12 1x24
      - series: scoreline_monitor_drifted{monitor="m", column="stuck", instance="b"}
        values: 0x12 1x24
      - series: scoreline_monitor_drift_p_value{monitor="m", column="stuck"}
        values: 0.5x12 0x24
      - series: scoreline_monitor_drifted{monitor="m", column="by_chance"}
        values: 1x36
      - series: scoreline_monitor_drift_p_value{monitor="m", column="by_chance"}
        values: 0.001x36
      - series: scoreline_monitor_drifted{monitor="m", column="slight"}
        values: 0x36
      - series: scoreline_monitor_drift_p_value{monitor="m", column="slight"}
        values: 0x36
    alert_rule_test:
      - { eval_time: 90m, alertname: ColumnDrifted }
      - eval_time: 150m
        alertname: ColumnDrifted
        exp_alerts:
          - exp_labels: { monitor: m, column: stuck, severity: warning }
            exp_annotations: { summary: stuck of m has drifted from the reference. }

  - name: predictions that stop
    interval: 5m
    input_series:
      - series: scoreline_monitor_last_prediction_timestamp_seconds{monitor="weekly"}
        values: 0x600
      - series: scoreline_monitor_window_seconds{monitor="weekly"}
        values: 604800x600
      - series: scoreline_monitor_last_prediction_timestamp_seconds{monitor="hourly"}
        values: 0x24 7500+300x575
      - series: scoreline_monitor_window_seconds{monitor="hourly"}
        values: 3600x600
    alert_rule_test:
      - eval_time: 90m
        alertname: PredictionsStopped
        exp_alerts:
          - exp_labels: { monitor: hourly, severity: warning }
            exp_annotations: { summary: "hourly has had no prediction for two days, or for its whole window." }
      - { eval_time: 47h, alertname: PredictionsStopped }
      - eval_time: 49h
        alertname: PredictionsStopped
        exp_alerts:
          - exp_labels: { monitor: weekly, severity: warning }
            exp_annotations: { summary: "weekly has had no prediction for two days, or for its whole window." }

  - name: labels are not missed before they are due
    interval: 5m
    input_series:
      - series: scoreline_monitor_predictions{monitor="late"}
        values: 10x2700
      - series: scoreline_monitor_labels_due_timestamp_seconds{monitor="late"}
        values: 172800x2700
    alert_rule_test:
      - { eval_time: 215h, alertname: LabelsNeverCame }
      - eval_time: 217h
        alertname: LabelsNeverCame
        exp_alerts:
          - exp_labels: { monitor: late, severity: warning }
            exp_annotations: { summary: "late has had predictions for a week, and none has a label." }

  - name: no label is missed while none is due
    interval: 5m
    input_series:
      - series: scoreline_monitor_last_label_timestamp_seconds{monitor="monthly"}
        values: 0x2100
      - series: scoreline_monitor_unlabelled{monitor="monthly"}
        values: 0x1000 50x1100
      - series: scoreline_monitor_predictions{monitor="new"}
        values: 10x2100
      - series: scoreline_monitor_unlabelled{monitor="new"}
        values: 0x2100
    alert_rule_test:
      - { eval_time: 80h, alertname: LabelsStopped }
      - eval_time: 85h
        alertname: LabelsStopped
        exp_alerts:
          - exp_labels: { monitor: monthly, severity: warning }
            exp_annotations: { summary: monthly has had no label for two days. }
      - { eval_time: 170h, alertname: LabelsNeverCame }
