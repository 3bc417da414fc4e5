# The series that the dashboards and Prometheus's recording rules use, by a short name of each.
#
#   plugin, type, instance   collectd's names, as in docs/series.md
#   detail        the rest of the instance varies, and is this label in Prometheus
#   metric        its name in Prometheus, after "accel:"; for a total, the name of its rate
#   total         the name of a running total in Prometheus
#   divide        turns millijoules and milliseconds into joules and seconds
#   thin          what stands for several values in one step of a graph, if not their mean
#   model         it has the label "model" in Prometheus. A device that is lost has no model, so
#                 its state and its totals go without.

def series_of($plugin; $name; $metric):
    ($name | capture("^(?<type>[^-]+)-(?<instance>.*)$")) + {plugin: $plugin, metric: $metric};
def device($name; $metric): series_of("accel"; $name; $metric);
def reading($name; $metric): device($name; $metric) + {model: true};
def backend($name; $metric): series_of("accel_backend"; $name; "backend_" + $metric);
def part($name; $metric): series_of("accel_part"; $name; "part_" + $metric);
def process($name; $metric): series_of("accel_proc"; $name; "process_" + $metric) + {detail: "command"};
def job($name; $metric): series_of("accel_job"; $name; "job_" + $metric);

# What users, jobs and accounts all have.
def owner($kind):
    def total($name; $rate; $total):
        series_of("accel_" + $kind; $name; "\($kind)_\($rate)")
        + {total: "\($kind)_\($total)_total", divide: 1000};
    {
        energy: total("derive-energy_mj"; "power_watts"; "energy_joules"),
        allocated: total("total_time_in_ms-allocated"; "allocated_devices"; "allocated_seconds"),
        held: total("total_time_in_ms-held"; "held_devices"; "held_seconds"),
        busy: total("total_time_in_ms-busy"; "busy_devices"; "busy_seconds"),
        memory: series_of("accel_" + $kind; "memory-used"; $kind + "_memory_used_bytes")
    } | with_entries(.key |= "\($kind)_\(.)");

def all_series: {
    model: (device("gauge-info-model-"; "model_info") + {detail: "model"}),
    state: (device("gauge-state"; "state") + {thin: "max"}),
    utilization: reading("percent-utilization"; "utilization_percent"),
    tensor: reading("percent-tensor"; "tensor_percent"),
    memory: reading("memory-used"; "memory_used_bytes"),
    memory_total: reading("bytes-memory_total"; "memory_total_bytes"),
    power: reading("power-draw"; "power_watts"),
    module_power: reading("power-module"; "module_power_watts"),
    core_temperature: reading("temperature-core"; "core_temperature_celsius"),
    temperature: (reading("temperature-"; "temperature_celsius") + {detail: "sensor"}),
    thermal_margin: (reading("gauge-thermal_margin"; "thermal_margin_celsius") + {thin: "min"}),
    clock: reading("frequency-core"; "core_clock_hertz"),
    slowed_by_heat: (reading("bool-throttle_thermal"; "throttle_thermal") + {thin: "max"}),
    slowed_by_power: (reading("bool-throttle_power"; "throttle_power") + {thin: "max"}),
    slowed_by_brake: (reading("bool-throttle_hardware"; "throttle_hardware") + {thin: "max"}),
    idle: (reading("bool-idle"; "idle") + {thin: "min"}),
    pcie_narrow: (reading("bool-pcie_narrow"; "pcie_narrow") + {thin: "max"}),
    straggler: (reading("bool-straggler"; "straggler") + {thin: "max"}),
    time_slowed: (device("total_time_in_ms-throttle_"; "throttle_ratio")
                  + {detail: "cause", total: "throttle_seconds_total", divide: 1000}),
    ecc: reading("count-ecc_uncorrected"; "ecc_uncorrected"),
    xids: (device("errors-xid"; "xids_per_second") + {total: "xids_total"}),
    last_xid: device("gauge-xid_last"; "xid_last"),
    resets: (device("errors-resets"; "resets_per_second") + {total: "resets_total"}),
    links_up: (reading("count-links_up"; "links_up") + {thin: "min"}),
    links_down: (reading("count-links_down"; "links_down") + {thin: "max"}),
    pcie_width: (reading("gauge-pcie_width"; "pcie_width") + {thin: "min"}),
    pcie_width_max: (reading("gauge-pcie_width_max"; "pcie_width_max") + {thin: "max"}),
    pcie_generation: (reading("gauge-pcie_generation"; "pcie_generation") + {thin: "max"}),
    pcie_generation_max: (reading("gauge-pcie_generation_max"; "pcie_generation_max") + {thin: "max"}),
    traffic: (device("total_bytes-"; "traffic_bytes_per_second")
              + {detail: "path", total: "traffic_bytes_total"}),
    device_processes: device("count-processes"; "processes"),
    allocations: device("count-allocations"; "allocations"),

    backend_state: backend("gauge-state"; "state"),
    answering: backend("count-devices"; "devices"),
    missing: backend("count-devices_missing"; "devices_missing"),

    part_profile: (part("gauge-info-profile-"; "profile_info") + {detail: "profile"}),
    part_idle: (part("bool-idle"; "idle") + {thin: "min"}),
    part_memory: part("memory-used"; "memory_used_bytes"),
    part_utilization: part("percent-utilization"; "utilization_percent"),

    process_memory: process("memory-"; "memory_used_bytes"),
    process_utilization: process("percent-"; "utilization_percent"),
    processes: process("count-"; "count"),

    job_energy_so_far: job("energy_wh-total"; "energy_watt_hours"),
    job_user: (job("gauge-info-user-"; "user_info") + {detail: "user"}),
    job_device: (job("gauge-info-device-"; "device_info") + {detail: "device"})
} + owner("user") + owner("job") + owner("account");

# The labels that a plugin's instance becomes in Prometheus, and the text between them.
def instance_labels: {
    accel: {labels: ["device"], pattern: "(.*)"},
    accel_part: {labels: ["device", "part"], pattern: "(.*)_(.*)", between: "_"},
    accel_proc: {labels: ["device", "user"], pattern: "([^-]*)-(.*)", between: "-"},
    accel_backend: {labels: ["backend"], pattern: "(.*)"},
    accel_user: {labels: ["user"], pattern: "(.*)"},
    accel_job: {labels: ["job"], pattern: "(.*)"},
    accel_account: {labels: ["account"], pattern: "(.*)"}
}[.plugin];
