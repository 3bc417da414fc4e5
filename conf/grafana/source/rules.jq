# Writes Prometheus's recording rules for the series in series.jq.
include "series";

def raw:
    "collectd_\(.plugin)_\(.type)\(if .total then "_total" else "" end)"
    + if .detail then "{type=~\"\(.instance).+\"}" else "{type=\"\(.instance)\"}" end;

def divided($series): if $series.divide then "\(.) / \($series.divide)" else . end;

# The lines of an expression that gives `$values` our labels in place of collectd's.
def relabelled($values):
    . as $series
    | instance_labels as $own
    | [["host", 1, "instance", "(.*)"],
       ($own.labels | to_entries[] | [.value, .key + 1, $series.plugin, $own.pattern]),
       (select(.detail) | [.detail, 1, "type", .instance + "(.*)"])] as $copies
    | (["instance", "job", "type", .plugin] - $own.labels | join(", ")) as $dropped
    | ["max without (\($dropped)) (" + ("label_replace(" * ($copies | length)),
       "  \($values),",
       ($copies[] | "  \"\(.[0])\", \"$\(.[1])\", \"\(.[2])\", \"\(.[3])\"),")]
    | .[-1] |= rtrimstr(",") + ")";

def rule($name; $lines): "      - record: accel:\($name)", "        expr: |", "          " + $lines[];

def readings: relabelled("last_over_time(\(raw)[1m]) > -Inf");

def with_model: "* on (host, device) group_left (model) topk by (host, device) (1, accel:device_info)";

def rules:
    . as $series
    | if .total then
          rule(.total; relabelled("last_over_time(\(raw)[1m])" | divided($series))),
          rule(.metric; relabelled("irate(\(raw)[1m])" | divided($series)))
      else
          rule(.metric; readings + [select(.model) | with_model])
      end;

"# Recording rules for Prometheus. `make dashboards` writes this file from conf/grafana/source.
#
# collectd dates its values itself, so Prometheus would show a series for five minutes after its
# end; last_over_time cuts that to one. \"> -Inf\" drops a failed reading, which is NaN and would
# spoil every sum. topk keeps a rule working while a device that was replaced has two models.
groups:
  - name: accel
    interval: 10s
    rules:",
"      # One series for each device, whether it has a model, has none, or has just changed it.",
rule("device_info";
     ["topk by (host, device) (1,"] + (all_series.model | readings) + [") or on (host, device)"]
     + (all_series.state | relabelled("last_over_time(\(raw)[1m])") | .[0] |= sub("^max"; "group"))),
(all_series[] | rules)
