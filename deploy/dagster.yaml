# A Dagster instance on PostgreSQL. noesis.env has its variables, and docs/deployment.md the steps.
instance_class:
  module: noesis_assets.orchestration.production
  class: ProductionInstance

storage:
  postgres:
    postgres_url:
      env: DAGSTER_POSTGRES_URL

run_queue:
  max_concurrent_runs:
    env: DAGSTER_MAX_CONCURRENT_RUNS
  dequeue_interval_seconds: 1
  tag_concurrency_limits:
    - key: dagster/partition
      value:
        applyLimitPerUniqueValue: true
      limit: 1

# DAGSTER_RUN_RETRIES__<KEY> and DAGSTER_RUN_MONITORING__<KEY> replace any value of these two groups.
run_retries:
  enabled: true
  max_retries: 2
  retry_on_asset_or_op_failure: false # the sensors retry those, with back-off
run_monitoring:
  enabled: true
  start_timeout_seconds: 300
  cancel_timeout_seconds: 180
  max_runtime_seconds: 0 # no limit, since a first build may take days
  poll_interval_seconds: 60

telemetry:
  enabled: false
nux:
  enabled: false

# Captured output could hold document text, which `noesis forget` cannot erase from here.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

retention:
  sensor:
    purge_after_days:
      skipped: 1
      success: 7
      failure: 7
  schedule:
    purge_after_days: 30
