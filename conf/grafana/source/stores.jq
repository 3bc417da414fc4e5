# Puts a query of panels.jq into each store's language. Here a query has the fields of its series
# too, and `host` or `name` if a dashboard's variable picks one.
include "series";

def wrap($condition; $before; $after): if $condition then $before + . + $after else . end;

# The name of an answer, given how the store writes each of `per`.
def answer_name(key):
    (if .per | last == "host" then " on " else "." end) as $between
    | ([.per[] | key] | join($between)) as $keys
    | if .column then "host=\($keys) column=\(.column)"
      else [$keys, .text] | map(select(. and . != "")) | join(".") end;

# An add-on backend such as amd_counters counts its owner's devices a second time, and the names that
# start with "_" are no jobs.
def unwanted:
    if .plugin == "accel_backend" then ".*_counters"
    elif .plugin == "accel_job" and (.name | not) then "_.*"
    else null end;

def graphite_path:
    "${prefix}\(.host // "*").\(.plugin)-\(.name // "*").\(.type)-\(.instance)\(if .detail then "*" else "" end)";

# The window of movingMax makes Graphite read the day before the range too.
def graphite_silent:
    "groupByNodes(isNonNull(keepLastValue(\(.), 2)), 'max', -3)"
    | "currentAbove(movingMax(currentBelow(\(.), 0), '1d'), 0)";

# A prefix may have any number of dots, so the parts of a name are counted from its end.
def graphite:
    . as $q
    | {sum: "sum", mean: "average", max: "max"}[.join] as $join
    | {host: [-3, ""], name: [-2, .plugin + "-"], detail: [-1, "\(.type)-\(.instance)"]} as $nodes
    | ((.times // 1) / (.divide // 1)) as $factor
    | {graph: .thin, at_end: "last", latest: "last", peak: "max"}[.how] as $thin
    | (answer_name(. as $key | "\\\(($q.per | index($key)) + 1)")) as $name
    | graphite_path
    | wrap($q | unwanted; "exclude("; ", '[.]\($q.plugin)-\($q | unwanted)[.]')")
    | wrap($q.how == "graph" and $q.above; "removeBelowValue("; ", \($q.above + 1))")
    | wrap($q.how != "silent"; "removeEmptySeries("; ")")
    # The newest step lacks the hosts that have not yet reported in it.
    | wrap($q.how == "at_end"; "keepLastValue("; ", 2)")
    | wrap($q.how == "latest"; "keepLastValue("; ")")
    | if $q.how == "silent" then graphite_silent else . end
    | if $q.per == [] then "\($join)Series(\(.))"
      elif $q.how == "silent" then .
      else "groupByNodes(\(.), '\($join)', \($q.per | map("\($nodes[.][0])") | join(", ")))" end
    | wrap($q.how == "gained"; "sortByMaxima(hitcount("; ", '10y'))")
    | wrap($factor != 1; "scale("; ", \($factor))")
    | wrap($q.how != "graph" and $q.above; "maximumAbove("; ", \($q.above))")
    | wrap($q.top; "highestMax("; ", \($q.top))")
    | wrap($thin; "consolidateBy("; ", '\($thin)')")
    | if $q.per == [] then "alias(\(.), '\($name)')"
      else "aliasSub(aliasByNode(\(.), \($q.per | keys | map(tostring) | join(", "))), "
           + "'^\($q.per | map($nodes[.][1] + "([^.]*)") | join("[.]"))', '\($name)')" end
    | {textEditor: true, target: .};

def influx_tag: {host: "host", name: "instance", detail: "type_instance"}[.];

def influx_filter:
    ["type = '\(.type)'",
     if .detail | not then "type_instance = '\(.instance)'"
     elif .instance != "" then "type_instance =~ /^\(.instance)/"
     else empty end,
     (.host // empty | "host =~ /^\(.)$/"),
     (.name // empty | "instance =~ /^\(.)$/"),
     (unwanted // empty | "instance !~ /^\(.)$/"),
     (select(.how == "graph" and .above) | "value > \(.above)"),
     if .how == "at_end" then "time > ${__to}ms - 1m AND time <= ${__to}ms"
     elif .how == "silent" then "time > ${__to}ms - 1d AND time <= ${__to}ms"
     else "$timeFilter" end]
    | join(" AND ");

# A host that still reports is counted twice: for the last day, and for the last minute.
def influx_silent:
    [(., . + {how: "at_end"})
     | "(SELECT last(value) AS v FROM \(.plugin)_value WHERE \(influx_filter) GROUP BY host)"]
    | "SELECT v FROM (SELECT count(v) AS v FROM \(join(", ")) GROUP BY host) WHERE v = 1 GROUP BY host";

# Each series is first brought to one value, or one for each step, and only then joined with others.
def influxdb:
    . as $q
    | "FROM \(.plugin)_value WHERE \(influx_filter)" as $source
    | "host, instance, type_instance" as $each
    | (.per | map(influx_tag)) as $tags
    | ("\(.join)(v)" | wrap($q.times; ""; " * \($q.times)") | wrap($q.divide; ""; " / \($q.divide)")) as $joined
    | "GROUP BY time($__interval), \($each)" as $steps
    | if .how == "graph" and .total then
          "SELECT mean(r) AS v FROM (SELECT non_negative_derivative(value, 1s) AS r \($source) GROUP BY \($each)) "
          + "WHERE $timeFilter \($steps)"
      elif .how == "graph" then "SELECT \(.thin // "mean")(value) AS v \($source) \($steps)"
      elif .how == "gained" then "SELECT non_negative_difference(value) AS v \($source) GROUP BY \($each)"
      elif .how == "silent" then influx_silent
      elif .how == "peak" then "SELECT max(value) AS v \($source) GROUP BY \($each)"
      else "SELECT last(value) AS v \($source) GROUP BY \($each)" end
    | "SELECT \($joined) AS v FROM (\(.))"
    | if $q.how == "graph" then
          "\(.) WHERE $timeFilter GROUP BY \(["time($__interval)"] + $tags | join(", ")) fill(null)"
      else
          wrap($tags != []; ""; " GROUP BY \($tags | join(", "))")
          | wrap($q.above; "SELECT v FROM ("; ") WHERE v > \($q.above) GROUP BY \($tags | join(", "))")
          | wrap($q.top; "SELECT top(v, \($tags | join(", ")), \($q.top)) FROM ("; ")")
      end
    | {rawQuery: true, query: .}
      # top() gives its tags as columns, which only a table keeps.
      + if $q.top then {resultFormat: "table"}
        else {resultFormat: "time_series", alias: ($q | answer_name("$tag_" + influx_tag))} end;

def prometheus_labels($key):
    {host: ["host"], name: instance_labels.labels, detail: [.detail]}[$key];

# `written` turns a label into the text that Grafana replaces by its value.
def prometheus_name(written):
    . as $q | answer_name(. as $key | $q | prometheus_labels($key) | map(written) | join($q | instance_labels.between));

def prometheus_selector($metric):
    instance_labels.labels[0] as $own
    | [(.host // empty | "host=\"\(.)\""),
       (.name // empty | "\($own)=\"\(.)\""),
       (unwanted // empty | "\($own)!~\"\(.)\"")]
    | "accel:\($metric)" + (join(", ") | wrap(. != ""; "{"; "}"));

def prometheus:
    . as $q
    | prometheus_selector(.metric) as $values
    | ([prometheus_labels(.per[])[]] | join(", ")) as $labels
    # The recording rules have already divided by the series' own number.
    | ((.divide // 1) / (all_series[.series].divide // 1)) as $divide
    | {graph: "\(.thin // "avg")_over_time(\($values)[$__interval])",
       at_end: $values,
       latest: "last_over_time(\($values)[$__range])",
       peak: "max_over_time(\($values)[$__range])",
       silent: "group by (host) (last_over_time(\($values)[1d])) unless group by (host) (\($values))",
       gained: "increase(\(prometheus_selector(.total))[$__range])"}[.how]
    | "\($q.join | sub("mean"; "avg"))\($labels | wrap(. != ""; " by ("; ") "))(\(.))"
    # increase() stretches a count of events to the edges of the range.
    | wrap($q.how == "gained" and ($q.divide | not); "round("; ")")
    | wrap($q.times; ""; " * \($q.times)")
    | wrap($divide != 1; ""; " / \($divide)")
    | wrap($q.above; ""; " > \($q.above)")
    | wrap($q.top; "topk(\($q.top), "; ")")
    | wrap($q.top or $q.how == "gained"; "sort_desc("; ")")
    | {expr: ., legendFormat: ($q | prometheus_name("{{\(.)}}")),
       instant: ($q.how != "graph"), range: ($q.how == "graph")};

def target($store):
    if $store == "graphite" then graphite elif $store == "influxdb" then influxdb else prometheus end;

# What lists the values of the variable `$name`, given a series that every such host or job has.
def variable_query($store; $name):
    {graphite: {
         host: {query: "expand(${prefix}*.accel_backend-*)", regex: "/([^.]+)[.]accel_backend-[^.]+$/"},
         job: {query: "${prefix}*.accel_job-*", regex: "/^accel_job-([^_].*)/"}}[$name],
     influxdb: {query: {
         host: "SHOW TAG VALUES FROM \(.plugin)_value WITH KEY = host",
         job: "SHOW TAG VALUES FROM \(.plugin)_value WITH KEY = instance WHERE instance !~ /^_/"}[$name]},
     prometheus: {query: "label_values(\(prometheus_selector(.metric)), \($name))", refresh: 2}}[$store];
