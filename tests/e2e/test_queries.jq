# Turns an answer of graphite-web or InfluxDB into one line, the same for both: "LABEL=VALUE ...".
# $calc is how the panel reduces a series: "lastNotNull", "max", or "range" for a graph, which gives
# "LOW..HIGH", and "LOW..gap..HIGH" if it is interrupted. $alias is the panel's pattern for a label,
# or the regex with which a variable picks its values.

def rounded: if . == 0 then 0 else pow(10; 3 - (fabs | log10 | floor)) as $scale
    | if $scale >= 1 then (. * $scale | round) / $scale
      else (1 / $scale | round) as $unit | (. / $unit | round) * $unit end end;
def short: if . >= 1e9 then "\(. / 1e9 | rounded)G" elif . >= 1e6 then "\(. / 1e6 | rounded)M"
    else "\(rounded)" end;

def reduced: map(values) as $known
    | if $known == [] then "nothing"
      elif $calc == "lastNotNull" then $known | last | short
      elif $calc == "max" then $known | max | short
      elif $calc == "range" then
          [($known | min | short),
           (map(if . then "x" else " " end) | add | select(test("x +x")) | "gap"),
           ($known | max | short)]
          | if .[0] == .[1] then .[0] else join("..") end
      else error("no such reduction: \($calc)") end;

def influx_label: . as $series
    | if $alias != "" then $alias | gsub("\\$tag_(?<key>\\w+)"; $series.tags[.key])
      elif .tags then [.tags[]] | join(".")
      else .columns[1] end;

if type == "array" then
    map("\(.target)=\(.datapoints | map(.[0]) | reduced)")
elif .nodes then .nodes | map(capture($alias).name)
else .results[0] | if .error then error(.error) else .series // [] end
    | map(if .columns[0] == "key" then .values[][1]
          elif (.columns | length) > 2 then .values[] | "\(.[2:] | join("."))=\(.[1] | short)"
          else "\(influx_label)=\(.values | map(.[1]) | reduced)" end)
end | sort | join(" ")
