# Alert rules for Prometheus. They need rules.yml. The times and severities are starting points.
groups:
  - name: accel-alerts
    interval: 10s
    rules:
      - alert: AccelDeviceFailed
        expr: accel:state >= 4
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.host }} is in state {{ $value }} (4 critical, 5 hung, 6 lost)."

      - alert: AccelDeviceWarning
        expr: accel:state == 3
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.host }} is in the state warning."

      # This also counts a device that failed before it had a name, and so has no state.
      - alert: AccelDevicesMissing
        expr: accel:backend_devices_missing > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.backend }} on {{ $labels.host }} lacks {{ $value }} of its devices."

      - alert: AccelBackendFailed
        expr: accel:backend_state >= 4
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.backend }} on {{ $labels.host }} hangs or will not start."

      - alert: AccelScrapeFailed
        expr: up{job="collectd"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "collectd at {{ $labels.instance }} does not answer."

      # This one notices a collectd that runs without the plugin. It ends by itself after an hour.
      - alert: AccelHostSilent
        expr: >
          group by (host) (last_over_time(accel:backend_state[1h]))
          unless group by (host) (accel:backend_state)
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} has stopped reporting its devices."

      - alert: AccelUncorrectedEcc
        expr: accel:ecc_uncorrected > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.host }} has {{ $value }} uncorrected ECC errors."

      # Most Xids are faults of a program. Those that make a device unfit also change its state.
      - alert: AccelXid
        expr: accel:xid_last and on (host, device) increase(accel:xids_total[10m]) > 0
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.host }} had Xid {{ $value }}."

      - alert: AccelReset
        expr: round(increase(accel:resets_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "The driver has reset {{ $labels.device }} on {{ $labels.host }}."

      - alert: AccelLinkDown
        expr: accel:links_down > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.host }} has {{ $value }} links down."

      # The plugin has already waited a minute for this one, and five minutes for the next.
      - alert: AccelPcieNarrow
        expr: accel:pcie_width and on (host, device) accel:pcie_narrow == 1
        for: 4m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.host }} is busy with only {{ $value }} PCIe lanes."

      - alert: AccelStraggler
        expr: accel:straggler == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.host }} is much slower than its busy siblings."

      # The power limit is left out, since it is normal under full load.
      - alert: AccelSlowed
        expr: accel:throttle_thermal == 1 or accel:throttle_hardware == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.host }} is slowed by heat or a hardware brake."

      - alert: AccelAllocatedIdle
        expr: accel:allocations > 0 and on (host, device) accel:idle == 1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.host }} is allocated, and has been idle for an hour."
