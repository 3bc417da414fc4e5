# Turns an answer of graphite-web, InfluxDB or Prometheus into words, the same for all: "LABEL=VALUE ...".
# Each line of input has, with tabs between, a question, $calc, $alias, $rename and the answer.
# $calc is how the panel reduces a series: "last", "lastNotNull", "max", or "range" for a graph, which gives
# "LOW..HIGH", and "LOW..gap..HIGH" if it is interrupted. $alias is the panel's pattern for a label,
# or the regex with which a variable picks its values. $rename is the regex of a panel that cuts
# something out of its labels, and keeps the groups a and b.

def rounded: if . == 0 then 0 else pow(10; 3 - (fabs | log10 | floor)) as $scale
    | if $scale >= 1 then (. * $scale | round) / $scale
      else (1 / $scale | round) as $unit | (. / $unit | round) * $unit end end;
def short: if . >= 1e9 then "\(. / 1e9 | rounded)G" elif . >= 1e6 then "\(. / 1e6 | rounded)M"
    else "\(rounded)" end;

def reduced($calc): map(values) as $known
    | if $known == [] or ($calc == "last" and last == null) then "nothing"
      elif $calc == "last" then last | short
      elif $calc == "lastNotNull" then $known | last | short
      elif $calc == "max" then $known | max | short
      elif $calc == "range" then
          [($known | min | short),
           (map(if . then "x" else " " end) | add | select(test("x +x")) | "gap"),
           ($known | max | short)]
          | if .[0] == .[1] then .[0] else join("..") end
      else error("no such reduction: \($calc)") end;

def influx_label($alias): . as $series
    | if $alias != "" then $alias | gsub("\\$tag_(?<key>\\w+)"; $series.tags[.key])
      elif .tags then [.tags[]] | join(".")
      else .columns[1] end;

def prometheus_label($alias): .metric as $labels
    | if $alias != "" then $alias | gsub("{{(?<key>\\w+)}}"; $labels[.key])
      else $labels | del(.__name__) | [.[]] | join(".") end;

# Prometheus leaves out the steps that have no value. The tests ask for steps of 20 s.
def prometheus_values: [.value // .values[]] as $points
    | [range($points | length) as $i
       | (select($i > 0 and $points[$i][0] - $points[$i - 1][0] > 20) | null),
         ($points[$i][1] | tonumber)];

def in_words($calc; $alias; $rename):
    if type == "array" then
        map("\(.target)=\(.datapoints | map(.[0]) | reduced($calc))")
    elif .nodes then .nodes | map(capture($alias).name)
    elif $calc == "" and (.results[0] | type) == "string" then .results | map(capture($alias).name) | unique
    elif .status == "error" then error(.error)
    elif .data | type == "array" then .data
    elif .data then .data.result | map("\(prometheus_label($alias))=\(prometheus_values | reduced($calc))")
    else .results[0] | if .error then error(.error) else .series // [] end
        | map(if .columns[0] == "key" then .values[][1]
              elif (.columns | length) > 2 then .values[] | "\(.[2:] | join("."))=\(.[1] | short)"
              else "\(influx_label($alias))=\(.values | map(.[1]) | reduced($calc))" end)
    end | map(if $rename == "" then . else sub($rename; "\(.a)\(.b)") end) | sort | join(" ");

split("\t") as [$question, $calc, $alias, $rename, $answer]
| "\($question)\t\(try ($answer | fromjson | in_words($calc; $alias; $rename)) catch "an error: \($answer[:300])")"
