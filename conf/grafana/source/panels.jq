# The dashboards, for all stores. After a change, run `make dashboards`.
#
# A query names a series of series.jq, and says how to read it:
#   graph     its values over time; for a total, its rate
#   at_end    its value at the end of the time range
#   latest    its last value in the range, even if it ended earlier
#   peak      its highest value in the range
#   gained    what a total gained in the range
#   silent    1 for each host that had it in the day before the end of the range, and has it no more
# It has one answer for each value of `per` ("host", "name" and "detail"), and joins the rest by
# `join`: "sum" unless it says "mean" or "max". `text` follows the answer's name. `above` and `top`
# keep only some answers, and `times` and `divide` change the unit. A query covers only the host or
# job that its dashboard shows, unless it says `everywhere`.

def query($how; $series; $per): {how: $how, series: $series, per: $per};
def graph($series; $per): query("graph"; $series; $per);
def at_end($series; $per): query("at_end"; $series; $per);
def latest($series; $per): query("latest"; $series; $per);
def peak($series; $per): query("peak"; $series; $per) + {join: "max"};
def gained($series; $per): query("gained"; $series; $per);
def silent($series; $per): query("silent"; $series; $per);
def named($text): . + {text: $text};

def panel($type; $title; $unit; $queries): {type: $type, title: $title, unit: $unit, queries: $queries};
def stat($title; $unit; $query): panel("stat"; $title; $unit; [$query]);
def bars($title; $unit; $query): panel("bargauge"; $title; $unit; [$query]);
def lines($title; $unit; $queries): panel("timeseries"; $title; $unit; $queries);
def timeline($title; $words; $queries): panel("state-timeline"; $title; "none"; $queries) + {words: $words};
def names($title; $query): stat($title; "none"; $query) + {names_only: true};
def about($text): . + {description: $text};
def row($height; $panels): {height: $height, panels: $panels};

# An empty answer is the usual one here, and no sign of a fault.
def often_empty: . + {empty: "none"};
def red_from($value): . + {steps: [["green", null], ["red", $value]]};

def state_words: [["ok", "green"], ["asleep", "blue"], ["paused", "purple"], ["warning", "yellow"],
                  ["critical", "red"], ["unresponsive", "orange"], ["lost", "dark-red"]];
def slowed_words($colour): [["no", "green"], ["slowed", $colour]];
def idle_words: [["no", "green"], ["idle", "blue"]];

def about_idle: about("Held or allocated, and has done nothing for a minute.");
def about_narrow: about("Busy on a PCIe link that has been narrower than before for a minute.");
def about_straggler: about("Busy, and much slower than its busy siblings for five minutes.");

def use_of($owner):
    lines("Devices allocated, held and busy"; "none";
          [("allocated", "held", "busy") as $use | graph("\($owner)_\($use)"; []) | named($use)])
    | about("Allocated devices were given to a job, held ones have a process, and busy is their load.");

def about_silent:
    about("Hosts that reported in the day before the end of the time range, and then stopped. No other figure for that time includes them.");

# A panel cuts a long name short at its end, so the device comes before its host.
def fleet:
    ["name", "host"] as $device
    | def now($title; $unit; $series; $text):
          stat($title; $unit; at_end($series; []) | named($text)) | about("At the end of the time range.");
      def incidents($title; $query):
          bars($title; "none"; $query + {above: 0}) + {decimals: 0} | red_from(0.5) | often_empty;
      def slowed($title; $series): incidents($title; peak($series; $device)) + {words: slowed_words("red")};
      def column($title; $unit; $series; $join):
          at_end($series; ["host"]) + {column: $title, unit: $unit, join: $join};
    {name: "fleet", range: "3h", refresh: "1m", rows: [
        row(4; [now("Devices answering"; "none"; "answering"; "devices"),
                (now("Devices lost or hung"; "none"; "missing"; "devices") | red_from(1)),
                (stat("Hosts silent"; "none"; silent("answering"; []) | named("hosts"))
                 | red_from(1) | often_empty | about_silent),
                (now("Devices idle"; "none"; "idle"; "devices") | about_idle),
                now("Power drawn"; "watt"; "power"; "power"),
                now("Memory in use"; "bytes"; "memory"; "memory")]),
        row(3; [names("Silent hosts"; silent("answering"; ["host"])) | red_from(1) | often_empty | about_silent]),
        row(9; [panel("table"; "Hosts"; "none"; [
                    column("State"; "none"; "state"; "max") + {words: state_words},
                    column("Devices"; "none"; "answering"; "sum"),
                    column("Missing"; "none"; "missing"; "sum"),
                    column("Utilization"; "percent"; "utilization"; "mean"),
                    column("Memory"; "bytes"; "memory"; "sum"),
                    column("Power"; "watt"; "power"; "sum"),
                    column("Hottest"; "celsius"; "core_temperature"; "max"),
                    column("Idle"; "none"; "idle"; "sum")])
                | about("At the end of the time range. A host's name leads to its dashboard.")]),
        row(8; [lines("Power"; "watt"; [graph("power"; []) | named("power")]),
                lines("Mean utilization"; "percent"; [graph("utilization"; []) + {join: "mean"} | named("utilization")]),
                use_of("user")]),
        # Grafana's timeline cannot say "none", so its first row is always there.
        row(6; [timeline("Devices in trouble"; state_words;
                         [(graph("state"; []) + {join: "max"} | named("worst")), graph("state"; $device) + {above: 2}])
                | about("The worst state in the fleet, and each device while it is in the state warning or a worse one.")]),
        row(7; [incidents("Xids"; gained("xids"; $device)),
                incidents("Resets"; gained("resets"; $device)),
                incidents("Links down"; peak("links_down"; $device)),
                incidents("Uncorrected ECC errors"; peak("ecc"; $device))]),
        row(9; [(bars("Ten hottest"; "celsius"; peak("core_temperature"; $device) + {top: 10})
                 + {max: 100, steps: [["green", null], ["yellow", 80], ["red", 90]]}
                 | about("The highest temperature of each in the time range.")),
                slowed("Slowed by heat"; "slowed_by_heat"),
                slowed("Slowed by a hardware brake"; "slowed_by_brake")]),
        row(7; [(slowed("Slowed by a narrow PCIe link"; "pcie_narrow") | about_narrow),
                (slowed("Stragglers"; "straggler") | about_straggler)])]};

def host:
    ["name", "detail"] as $detail
    | def each($series): graph($series; ["name"]);
      def plain($title; $unit; $series): lines($title; $unit; [each($series)]);
    {name: "host", range: "1h", refresh: "1m", variable: {name: "host", series: "answering"}, rows: [
        row(3; [names("Models"; peak("model"; $detail))]),
        row(7; [timeline("State"; state_words; [each("state")]),
                timeline("Slowed by heat"; slowed_words("red"); [each("slowed_by_heat")]),
                timeline("Slowed by the power limit"; slowed_words("yellow"); [each("slowed_by_power")])]),
        row(7; [(timeline("Idle"; idle_words; [each("idle"), each("part_idle")]) | about_idle),
                (timeline("Slowed by a narrow PCIe link"; slowed_words("red"); [each("pcie_narrow")]) | about_narrow),
                (timeline("Stragglers"; slowed_words("red"); [each("straggler")]) | about_straggler)]),
        row(8; [plain("Utilization"; "percent"; "utilization"),
                (plain("Tensor activity"; "percent"; "tensor") | often_empty | about("It needs Collect \"profile\".")),
                plain("Memory used"; "bytes"; "memory")]),
        row(8; [lines("Power"; "watt"; [each("power"), (each("module_power") | named("module"))]),
                lines("Temperature"; "celsius"; [graph("temperature"; $detail)]),
                (plain("Thermal margin"; "celsius"; "thermal_margin") | often_empty
                 | about("The degrees that are left before a device slows down."))]),
        row(8; [plain("Core clock"; "hertz"; "clock"),
                (lines("Share of the time slowed"; "percentunit"; [graph("time_slowed"; $detail)]) | often_empty),
                (plain("Jobs that a device is allocated to"; "none"; "allocations") | often_empty)]),
        row(8; [(lines("Xids and resets a minute"; "none";
                       [("xids", "resets") as $kind | each($kind) + {times: 60} | named($kind)]) | often_empty),
                (stat("Code of the latest Xid"; "none"; latest("last_xid"; ["name"])) + {with_names: true} | often_empty),
                (lines("Links to other devices"; "none";
                       [("up", "down") as $state | each("links_" + $state) | named($state)]) | often_empty)]),
        row(8; [(lines("PCIe width"; "none"; [each("pcie_width"), (each("pcie_width_max") | named("possible"))])
                 | often_empty),
                (lines("PCIe generation"; "none"; [each("pcie_generation"), (each("pcie_generation_max") | named("possible"))])
                 | often_empty | about("It is normal for the generation to drop while a device is idle.")),
                (lines("PCIe and link traffic"; "Bps"; [graph("traffic"; $detail)]) | often_empty)]),
        row(8; [stat("MIG profiles"; "none"; peak("part_profile"; $detail))
                + {with_names: true, words: [["absent", "text"], ["present", "text"]]},
                plain("Utilization of MIG instances and tiles"; "percent"; "part_utilization"),
                plain("Memory of MIG instances and tiles"; "bytes"; "part_memory")] | map(often_empty)),
        row(8; [lines("Memory by process"; "bytes"; [graph("process_memory"; $detail)]) | often_empty])]};

def users:
    def energy($title; $owner): bars($title; "kwatth"; gained($owner + "_energy"; ["name"]) + {divide: 3600000});
    def hours($title; $series):
        bars($title; "suffix: h"; gained($series; ["name"]) + {divide: 3600}) + {decimals: 1} | often_empty;
    def each($title; $unit; $series): lines($title; $unit; [graph($series; ["name"])]);
    {name: "users", range: "24h", refresh: "", rows: [
        row(10; [(energy("Energy"; "user")
                  | about("An estimated share of the devices' energy. _idle is that of devices that nobody had.")),
                 (("allocated", "held", "busy") as $use | hours("Device-hours " + $use; "user_" + $use))]),
        row(8; [each("Power"; "watt"; "user_energy"), each("Memory used"; "bytes"; "user_memory")]),
        row(8; [("allocated", "held", "busy") as $use | each("Devices " + $use; "none"; "user_" + $use) | often_empty]),
        row(10; [(energy("Energy by account"; "account") | often_empty),
                 (("allocated", "busy") as $use | hours("Device-hours \($use) by account"; "account_" + $use))])]};

def jobs:
    {name: "jobs", range: "24h", refresh: "1m", variable: {name: "job", series: "job_energy_so_far"}, rows: [
        row(10; [bars("Twenty jobs with the most energy"; "watth";
                      latest("job_energy_so_far"; ["name"]) + {top: 20, everywhere: true})
                 | about("Of the jobs seen in this time range: all their energy since they started.")]),
        row(4; [stat("Energy of $job"; "watth"; latest("job_energy_so_far"; []) | named("energy")),
                names("User"; peak("job_user"; ["detail"])),
                names("Devices"; peak("job_device"; ["detail", "host"]))]),
        row(8; [lines("Power"; "watt"; [graph("job_energy"; []) | named("power")]),
                use_of("job"),
                lines("Memory used"; "bytes"; [graph("job_memory"; []) | named("memory")])])]};

def dashboards: fleet, host, users, jobs;
