# The settings of a home's Dagster instance. `dagster dev` also reads them when DAGSTER_HOME is not set.
telemetry:
  enabled: false
nux:
  enabled: false
# Captured output could hold document text, which `noesis forget` cannot erase from here.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
run_queue:
  max_concurrent_runs: 4
  dequeue_interval_seconds: 1
  tag_concurrency_limits:
    - key: dagster/partition
      value:
        applyLimitPerUniqueValue: true
      limit: 1
retention:
  sensor:
    purge_after_days:
      skipped: 1
      success: 7
      failure: 7
  schedule:
    purge_after_days: 30
