# Recording rules for Prometheus. `make dashboards` writes this file from conf/grafana/source.
#
# collectd dates its values itself, so Prometheus would show a series for five minutes after its
# end; last_over_time cuts that to one. "> -Inf" drops a failed reading, which is NaN and would
# spoil every sum. topk keeps a rule working while a device that was replaced has two models.
groups:
  - name: accel
    interval: 10s
    rules:
      # One series for each device, whether it has a model, has none, or has just changed it.
      - record: accel:device_info
        expr: |
          topk by (host, device) (1,
          max without (instance, job, type, accel) (label_replace(label_replace(label_replace(
            last_over_time(collectd_accel_gauge{type=~"info-model-.+"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"),
            "model", "$1", "type", "info-model-(.*)"))
          ) or on (host, device)
          group without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_gauge{type="state"}[1m]),
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
      - record: accel:model_info
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(label_replace(
            last_over_time(collectd_accel_gauge{type=~"info-model-.+"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"),
            "model", "$1", "type", "info-model-(.*)"))
      - record: accel:state
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_gauge{type="state"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
      - record: accel:utilization_percent
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_percent{type="utilization"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
          * on (host, device) group_left (model) topk by (host, device) (1, accel:device_info)
      - record: accel:tensor_percent
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_percent{type="tensor"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
          * on (host, device) group_left (model) topk by (host, device) (1, accel:device_info)
      - record: accel:memory_used_bytes
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_memory{type="used"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
          * on (host, device) group_left (model) topk by (host, device) (1, accel:device_info)
      - record: accel:memory_total_bytes
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_bytes{type="memory_total"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
          * on (host, device) group_left (model) topk by (host, device) (1, accel:device_info)
      - record: accel:power_watts
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_power{type="draw"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
          * on (host, device) group_left (model) topk by (host, device) (1, accel:device_info)
      - record: accel:module_power_watts
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_power{type="module"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
          * on (host, device) group_left (model) topk by (host, device) (1, accel:device_info)
      - record: accel:core_temperature_celsius
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_temperature{type="core"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
          * on (host, device) group_left (model) topk by (host, device) (1, accel:device_info)
      - record: accel:temperature_celsius
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(label_replace(
            last_over_time(collectd_accel_temperature{type=~".+"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"),
            "sensor", "$1", "type", "(.*)"))
          * on (host, device) group_left (model) topk by (host, device) (1, accel:device_info)
      - record: accel:thermal_margin_celsius
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_gauge{type="thermal_margin"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
          * on (host, device) group_left (model) topk by (host, device) (1, accel:device_info)
      - record: accel:core_clock_hertz
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_frequency{type="core"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
          * on (host, device) group_left (model) topk by (host, device) (1, accel:device_info)
      - record: accel:throttle_thermal
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_bool{type="throttle_thermal"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
          * on (host, device) group_left (model) topk by (host, device) (1, accel:device_info)
      - record: accel:throttle_power
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_bool{type="throttle_power"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
          * on (host, device) group_left (model) topk by (host, device) (1, accel:device_info)
      - record: accel:throttle_hardware
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_bool{type="throttle_hardware"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
          * on (host, device) group_left (model) topk by (host, device) (1, accel:device_info)
      - record: accel:idle
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_bool{type="idle"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
          * on (host, device) group_left (model) topk by (host, device) (1, accel:device_info)
      - record: accel:pcie_narrow
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_bool{type="pcie_narrow"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
          * on (host, device) group_left (model) topk by (host, device) (1, accel:device_info)
      - record: accel:straggler
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_bool{type="straggler"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
          * on (host, device) group_left (model) topk by (host, device) (1, accel:device_info)
      - record: accel:throttle_seconds_total
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(label_replace(
            last_over_time(collectd_accel_total_time_in_ms_total{type=~"throttle_.+"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"),
            "cause", "$1", "type", "throttle_(.*)"))
      - record: accel:throttle_ratio
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(label_replace(
            irate(collectd_accel_total_time_in_ms_total{type=~"throttle_.+"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"),
            "cause", "$1", "type", "throttle_(.*)"))
      - record: accel:ecc_uncorrected
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_count{type="ecc_uncorrected"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
          * on (host, device) group_left (model) topk by (host, device) (1, accel:device_info)
      - record: accel:xids_total
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_errors_total{type="xid"}[1m]),
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
      - record: accel:xids_per_second
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            irate(collectd_accel_errors_total{type="xid"}[1m]),
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
      - record: accel:xid_last
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_gauge{type="xid_last"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
      - record: accel:resets_total
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_errors_total{type="resets"}[1m]),
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
      - record: accel:resets_per_second
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            irate(collectd_accel_errors_total{type="resets"}[1m]),
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
      - record: accel:links_up
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_count{type="links_up"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
          * on (host, device) group_left (model) topk by (host, device) (1, accel:device_info)
      - record: accel:links_down
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_count{type="links_down"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
          * on (host, device) group_left (model) topk by (host, device) (1, accel:device_info)
      - record: accel:pcie_width
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_gauge{type="pcie_width"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
          * on (host, device) group_left (model) topk by (host, device) (1, accel:device_info)
      - record: accel:pcie_width_max
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_gauge{type="pcie_width_max"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
          * on (host, device) group_left (model) topk by (host, device) (1, accel:device_info)
      - record: accel:pcie_generation
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_gauge{type="pcie_generation"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
          * on (host, device) group_left (model) topk by (host, device) (1, accel:device_info)
      - record: accel:pcie_generation_max
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_gauge{type="pcie_generation_max"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
          * on (host, device) group_left (model) topk by (host, device) (1, accel:device_info)
      - record: accel:traffic_bytes_total
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(label_replace(
            last_over_time(collectd_accel_total_bytes_total{type=~".+"}[1m]),
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"),
            "path", "$1", "type", "(.*)"))
      - record: accel:traffic_bytes_per_second
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(label_replace(
            irate(collectd_accel_total_bytes_total{type=~".+"}[1m]),
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"),
            "path", "$1", "type", "(.*)"))
      - record: accel:processes
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_count{type="processes"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
      - record: accel:allocations
        expr: |
          max without (instance, job, type, accel) (label_replace(label_replace(
            last_over_time(collectd_accel_count{type="allocations"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel", "(.*)"))
      - record: accel:backend_state
        expr: |
          max without (instance, job, type, accel_backend) (label_replace(label_replace(
            last_over_time(collectd_accel_backend_gauge{type="state"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "backend", "$1", "accel_backend", "(.*)"))
      - record: accel:backend_devices
        expr: |
          max without (instance, job, type, accel_backend) (label_replace(label_replace(
            last_over_time(collectd_accel_backend_count{type="devices"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "backend", "$1", "accel_backend", "(.*)"))
      - record: accel:backend_devices_missing
        expr: |
          max without (instance, job, type, accel_backend) (label_replace(label_replace(
            last_over_time(collectd_accel_backend_count{type="devices_missing"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "backend", "$1", "accel_backend", "(.*)"))
      - record: accel:part_profile_info
        expr: |
          max without (instance, job, type, accel_part) (label_replace(label_replace(label_replace(label_replace(
            last_over_time(collectd_accel_part_gauge{type=~"info-profile-.+"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel_part", "(.*)_(.*)"),
            "part", "$2", "accel_part", "(.*)_(.*)"),
            "profile", "$1", "type", "info-profile-(.*)"))
      - record: accel:part_idle
        expr: |
          max without (instance, job, type, accel_part) (label_replace(label_replace(label_replace(
            last_over_time(collectd_accel_part_bool{type="idle"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel_part", "(.*)_(.*)"),
            "part", "$2", "accel_part", "(.*)_(.*)"))
      - record: accel:part_memory_used_bytes
        expr: |
          max without (instance, job, type, accel_part) (label_replace(label_replace(label_replace(
            last_over_time(collectd_accel_part_memory{type="used"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel_part", "(.*)_(.*)"),
            "part", "$2", "accel_part", "(.*)_(.*)"))
      - record: accel:part_utilization_percent
        expr: |
          max without (instance, job, type, accel_part) (label_replace(label_replace(label_replace(
            last_over_time(collectd_accel_part_percent{type="utilization"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel_part", "(.*)_(.*)"),
            "part", "$2", "accel_part", "(.*)_(.*)"))
      - record: accel:process_memory_used_bytes
        expr: |
          max without (instance, job, type, accel_proc) (label_replace(label_replace(label_replace(label_replace(
            last_over_time(collectd_accel_proc_memory{type=~".+"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel_proc", "([^-]*)-(.*)"),
            "user", "$2", "accel_proc", "([^-]*)-(.*)"),
            "command", "$1", "type", "(.*)"))
      - record: accel:process_utilization_percent
        expr: |
          max without (instance, job, type, accel_proc) (label_replace(label_replace(label_replace(label_replace(
            last_over_time(collectd_accel_proc_percent{type=~".+"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel_proc", "([^-]*)-(.*)"),
            "user", "$2", "accel_proc", "([^-]*)-(.*)"),
            "command", "$1", "type", "(.*)"))
      - record: accel:process_count
        expr: |
          max without (instance, job, type, accel_proc) (label_replace(label_replace(label_replace(label_replace(
            last_over_time(collectd_accel_proc_count{type=~".+"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "device", "$1", "accel_proc", "([^-]*)-(.*)"),
            "user", "$2", "accel_proc", "([^-]*)-(.*)"),
            "command", "$1", "type", "(.*)"))
      - record: accel:job_energy_watt_hours
        expr: |
          max without (instance, type, accel_job) (label_replace(label_replace(
            last_over_time(collectd_accel_job_energy_wh{type="total"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "job", "$1", "accel_job", "(.*)"))
      - record: accel:job_user_info
        expr: |
          max without (instance, type, accel_job) (label_replace(label_replace(label_replace(
            last_over_time(collectd_accel_job_gauge{type=~"info-user-.+"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "job", "$1", "accel_job", "(.*)"),
            "user", "$1", "type", "info-user-(.*)"))
      - record: accel:job_device_info
        expr: |
          max without (instance, type, accel_job) (label_replace(label_replace(label_replace(
            last_over_time(collectd_accel_job_gauge{type=~"info-device-.+"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "job", "$1", "accel_job", "(.*)"),
            "device", "$1", "type", "info-device-(.*)"))
      - record: accel:user_energy_joules_total
        expr: |
          max without (instance, job, type, accel_user) (label_replace(label_replace(
            last_over_time(collectd_accel_user_derive_total{type="energy_mj"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "user", "$1", "accel_user", "(.*)"))
      - record: accel:user_power_watts
        expr: |
          max without (instance, job, type, accel_user) (label_replace(label_replace(
            irate(collectd_accel_user_derive_total{type="energy_mj"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "user", "$1", "accel_user", "(.*)"))
      - record: accel:user_allocated_seconds_total
        expr: |
          max without (instance, job, type, accel_user) (label_replace(label_replace(
            last_over_time(collectd_accel_user_total_time_in_ms_total{type="allocated"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "user", "$1", "accel_user", "(.*)"))
      - record: accel:user_allocated_devices
        expr: |
          max without (instance, job, type, accel_user) (label_replace(label_replace(
            irate(collectd_accel_user_total_time_in_ms_total{type="allocated"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "user", "$1", "accel_user", "(.*)"))
      - record: accel:user_held_seconds_total
        expr: |
          max without (instance, job, type, accel_user) (label_replace(label_replace(
            last_over_time(collectd_accel_user_total_time_in_ms_total{type="held"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "user", "$1", "accel_user", "(.*)"))
      - record: accel:user_held_devices
        expr: |
          max without (instance, job, type, accel_user) (label_replace(label_replace(
            irate(collectd_accel_user_total_time_in_ms_total{type="held"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "user", "$1", "accel_user", "(.*)"))
      - record: accel:user_busy_seconds_total
        expr: |
          max without (instance, job, type, accel_user) (label_replace(label_replace(
            last_over_time(collectd_accel_user_total_time_in_ms_total{type="busy"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "user", "$1", "accel_user", "(.*)"))
      - record: accel:user_busy_devices
        expr: |
          max without (instance, job, type, accel_user) (label_replace(label_replace(
            irate(collectd_accel_user_total_time_in_ms_total{type="busy"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "user", "$1", "accel_user", "(.*)"))
      - record: accel:user_memory_used_bytes
        expr: |
          max without (instance, job, type, accel_user) (label_replace(label_replace(
            last_over_time(collectd_accel_user_memory{type="used"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "user", "$1", "accel_user", "(.*)"))
      - record: accel:job_energy_joules_total
        expr: |
          max without (instance, type, accel_job) (label_replace(label_replace(
            last_over_time(collectd_accel_job_derive_total{type="energy_mj"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "job", "$1", "accel_job", "(.*)"))
      - record: accel:job_power_watts
        expr: |
          max without (instance, type, accel_job) (label_replace(label_replace(
            irate(collectd_accel_job_derive_total{type="energy_mj"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "job", "$1", "accel_job", "(.*)"))
      - record: accel:job_allocated_seconds_total
        expr: |
          max without (instance, type, accel_job) (label_replace(label_replace(
            last_over_time(collectd_accel_job_total_time_in_ms_total{type="allocated"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "job", "$1", "accel_job", "(.*)"))
      - record: accel:job_allocated_devices
        expr: |
          max without (instance, type, accel_job) (label_replace(label_replace(
            irate(collectd_accel_job_total_time_in_ms_total{type="allocated"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "job", "$1", "accel_job", "(.*)"))
      - record: accel:job_held_seconds_total
        expr: |
          max without (instance, type, accel_job) (label_replace(label_replace(
            last_over_time(collectd_accel_job_total_time_in_ms_total{type="held"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "job", "$1", "accel_job", "(.*)"))
      - record: accel:job_held_devices
        expr: |
          max without (instance, type, accel_job) (label_replace(label_replace(
            irate(collectd_accel_job_total_time_in_ms_total{type="held"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "job", "$1", "accel_job", "(.*)"))
      - record: accel:job_busy_seconds_total
        expr: |
          max without (instance, type, accel_job) (label_replace(label_replace(
            last_over_time(collectd_accel_job_total_time_in_ms_total{type="busy"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "job", "$1", "accel_job", "(.*)"))
      - record: accel:job_busy_devices
        expr: |
          max without (instance, type, accel_job) (label_replace(label_replace(
            irate(collectd_accel_job_total_time_in_ms_total{type="busy"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "job", "$1", "accel_job", "(.*)"))
      - record: accel:job_memory_used_bytes
        expr: |
          max without (instance, type, accel_job) (label_replace(label_replace(
            last_over_time(collectd_accel_job_memory{type="used"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "job", "$1", "accel_job", "(.*)"))
      - record: accel:account_energy_joules_total
        expr: |
          max without (instance, job, type, accel_account) (label_replace(label_replace(
            last_over_time(collectd_accel_account_derive_total{type="energy_mj"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "account", "$1", "accel_account", "(.*)"))
      - record: accel:account_power_watts
        expr: |
          max without (instance, job, type, accel_account) (label_replace(label_replace(
            irate(collectd_accel_account_derive_total{type="energy_mj"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "account", "$1", "accel_account", "(.*)"))
      - record: accel:account_allocated_seconds_total
        expr: |
          max without (instance, job, type, accel_account) (label_replace(label_replace(
            last_over_time(collectd_accel_account_total_time_in_ms_total{type="allocated"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "account", "$1", "accel_account", "(.*)"))
      - record: accel:account_allocated_devices
        expr: |
          max without (instance, job, type, accel_account) (label_replace(label_replace(
            irate(collectd_accel_account_total_time_in_ms_total{type="allocated"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "account", "$1", "accel_account", "(.*)"))
      - record: accel:account_held_seconds_total
        expr: |
          max without (instance, job, type, accel_account) (label_replace(label_replace(
            last_over_time(collectd_accel_account_total_time_in_ms_total{type="held"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "account", "$1", "accel_account", "(.*)"))
      - record: accel:account_held_devices
        expr: |
          max without (instance, job, type, accel_account) (label_replace(label_replace(
            irate(collectd_accel_account_total_time_in_ms_total{type="held"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "account", "$1", "accel_account", "(.*)"))
      - record: accel:account_busy_seconds_total
        expr: |
          max without (instance, job, type, accel_account) (label_replace(label_replace(
            last_over_time(collectd_accel_account_total_time_in_ms_total{type="busy"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "account", "$1", "accel_account", "(.*)"))
      - record: accel:account_busy_devices
        expr: |
          max without (instance, job, type, accel_account) (label_replace(label_replace(
            irate(collectd_accel_account_total_time_in_ms_total{type="busy"}[1m]) / 1000,
            "host", "$1", "instance", "(.*)"),
            "account", "$1", "accel_account", "(.*)"))
      - record: accel:account_memory_used_bytes
        expr: |
          max without (instance, job, type, accel_account) (label_replace(label_replace(
            last_over_time(collectd_accel_account_memory{type="used"}[1m]) > -Inf,
            "host", "$1", "instance", "(.*)"),
            "account", "$1", "accel_account", "(.*)"))
