# Lists the queries of a dashboard, a line each, with tabs between: the question, its kind (0 for a
# variable, 1 for a graph, 2 for one figure), the three arguments of test_queries.jq, and the query.

def variable($board):
    ["\($board)/$\(.name)", 0, "",
     (if .datasource.type == "graphite" then .regex // "/(.*)/" | .[1:-1] | sub("[(]"; "(?<name>") else "" end),
     "", .query];

def panel($board):
    . as $panel
    | (.options.reduceOptions.calcs[0] // .transformations[0].options.reducers[0] // "range") as $calc
    | (.transformations[0].options.regex // "" | sub("[(][.]"; "(?<a>.") | sub("[(][.]"; "(?<b>.")) as $rename
    | .targets[]
    | ["\($board)/\($panel.title)/\(.refId)", if .instant then 2 else 1 end, $calc,
       .alias // .legendFormat, $rename, .target // .query // .expr];

(.uid | split("-")[2]) as $board
| (.templating.list[] | select(.type == "query") | variable($board)), (.panels[] | panel($board))
| map(. // "" | tostring) | join("\t")
