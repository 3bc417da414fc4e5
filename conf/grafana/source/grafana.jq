# Writes the dashboard $board of panels.jq for the store $store, as Grafana's JSON.
include "series";
include "panels";
include "stores";

def source: {type: $store, uid: "${source}"};
def without_nulls: with_entries(select(.value != null));

# A query with the fields of its series, narrowed to what the dashboard's variable picks.
def completed($variable):
    (all_series[.series] // error("series.jq has no \(.series)")) as $series
    | {join: "sum"} + $series + .
    + if .divide and $series.divide then {divide: (.divide * $series.divide)} else {} end
    + if .everywhere then {} else {host: {host: "$host"}, job: {name: "$job"}}[$variable // ""] end;

def mappings:
    [{type: "value", options: (with_entries({key: "\(.key)", value: {text: .value[0], color: .value[1]}}))}];

def thresholds($colour):
    {mode: "absolute", steps: (.steps // [[$colour, null]] | map({color: .[0], value: .[1]}))};

def reduction: {at_end: "last", peak: "max"}[.queries[0].how] // "lastNotNull";

def stat_looks: {
    defaults: {thresholds: thresholds("text")},
    options: {reduceOptions: {calcs: [reduction]}, graphMode: "none",
              textMode: (if .names_only then "name" elif .with_names then "value_and_name" else "auto" end)}};

# Without a displayName, Grafana leaves a lone bar unnamed.
def bar_looks:
    {defaults: {min: 0, thresholds: thresholds("blue")},
     options: {reduceOptions: {calcs: [reduction]}, orientation: "horizontal", displayMode: "basic"}}
    * if $store == "prometheus" then
          {defaults: {displayName: (.queries[0] | prometheus_name("${__field.labels.\(.)}"))}}
      elif $store == "influxdb" and .queries[0].top then
          {options: {reduceOptions: {values: true, fields: ""}},
           transformations: [{id: "sortBy", options: {sort: [{field: "top", desc: true}]}}]}
      else {defaults: {displayName: "${__series.name}"}} end;

def override($column; $properties):
    {matcher: {id: "byName", options: $column},
     properties: ($properties | without_nulls | to_entries | map({id: .key, value}))};

# A table ignores the colours of its mappings unless its cells have a mode.
def coloured_words: {mappings: (.words | mappings), "custom.displayMode": "color-background"};

# Each answer is named "host=HOST column=TITLE", in every store, and becomes one cell.
def table_looks: {
    transformations: [
        {id: "reduce", options: {reducers: ["last"]}},
        {id: "extractFields", options: {source: "Field", format: "kvp"}},
        {id: "groupingToMatrix",
         options: {rowField: "host", columnField: "column", valueField: "Last", emptyValue: "null"}}],
    overrides: [
        override("host\\column"; {displayName: "Host", links: [{title: "Show this host",
            url: ("/d/accel-\($store)-host?var-host=${__value.raw}&${source:queryparam}&${__url_time_range}"
                 + if $store == "graphite" then "&${prefix:queryparam}" else "" end)}]}),
        (.queries[] | override(.column; {unit} + if .words then coloured_words else {} end))]};

def looks:
    if .type == "stat" then stat_looks
    elif .type == "bargauge" then bar_looks
    elif .type == "table" then table_looks
    elif .type == "state-timeline" then
        {defaults: {custom: {spanNulls: false}, color: {mode: "fixed", fixedColor: "text"}}}
    else
        {defaults: {custom: {spanNulls: false}, min: (if .unit == "celsius" then null else 0 end),
                    max: {percent: 100, percentunit: 1}[.unit]}}
    end;

# InfluxDB cannot cut the start off a tag, as the other stores' queries do.
def renamings:
    [.queries[] | select($store == "influxdb" and .detail and .instance != "")
     | {id: "renameByRegex", options: {regex: "(.*)\(.instance)(.*)", renamePattern: "$1$2"}}];

def grafana_panel:
    looks as $looks
    | {id, type, title, description, gridPos, datasource: source,
       # A step must hold a value of every host.
       interval: (if $store != "graphite" and .queries[0].how == "graph" then "20s" else null end),
       fieldConfig: {
           defaults: ($looks.defaults
                      + ({unit, decimals, max, noValue: .empty,
                          mappings: (.words | if . then mappings else null end)} | without_nulls)
                      | without_nulls),
           overrides: ($looks.overrides // [])},
       options: $looks.options,
       transformations: ($looks.transformations + renamings),
       targets: [.queries | to_entries[] | {refId: ([65 + .key] | implode)} + (.value | target($store))]}
    | without_nulls;

# The panels of a row share its 24 columns as equally as they can.
def placed:
    [foreach .rows[] as $row (0; . + $row.height;
        (. - $row.height) as $top
        | def edge($place): 24 * $place / ($row.panels | length) | round;
          $row.panels | to_entries[]
        | .value + {gridPos: {x: edge(.key), y: $top, w: (edge(.key + 1) - edge(.key)), h: $row.height}})]
    | to_entries[] | .value + {id: (.key + 1)};

def variables:
    {name: "source", "label": "Data source", type: "datasource", query: $store},
    (select($store == "graphite")
     | {name: "prefix", "label": "Prefix", type: "textbox", query: "collectd.",
        description: "The Prefix of collectd's write_graphite, with its last dot."}),
    (.variable // empty | .name as $name
     | {name, type: "query", datasource: source, refresh: 1, sort: 7}
       + (all_series[.series] | variable_query($store; $name)));

dashboards | select(.name == $board)
| .variable.name as $variable
| {graphite: "Graphite", influxdb: "InfluxDB", prometheus: "Prometheus"}[$store] as $product
| ({uid: "accel-\($store)-\(.name)", title: "Accelerators: \(.name) (\($product))",
    description: "`make dashboards` writes this from conf/grafana/source.",
    tags: ["accel-" + $store], schemaVersion: 36,
    time: {from: "now-\(.range)", to: "now-30s"}, timepicker: {nowDelay: "30s"}, refresh, graphTooltip: 1,
    links: [{type: "dashboards", tags: ["accel-" + $store], includeVars: true, keepTime: true}],
    templating: {list: [variables]}} | tojson | rtrimstr("}")) + ",\"panels\":[",
  # A line for each panel keeps a change readable.
  ([placed | .queries |= map(completed($variable)) | grafana_panel | tojson] | join(",\n")),
  "]}"
