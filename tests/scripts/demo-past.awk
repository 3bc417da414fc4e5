# One day of the demo's simulated past, as journal records. It reads `accel-top inventory --csv`.
# `day` counts from 1970, and the past stops at `end`.

function record(kind, time, rest) {
    printf "kind=%s host=demo %s writer=00000000 device=%s %s end=1\n", kind, time, $6, rest
}

function event(time, rest) {
    record("event", sprintf("time=%.0f", time), "uuid=" $1 " " rest)
}

function use(span, names, watts, load, gib) {
    record("use", span, sprintf("%s energy_mj=%.0f allocated_ms=3600000 held_ms=%d busy_ms=%d%s",
        names, watts * 3.6e6, load ? 3.6e6 : 0, load * 3.6e6,
        gib ? sprintf(" peak_memory=%.0f", gib * 2 ^ 30) : ""))
}

function hour(from,    span, is_unfit) {
    span = sprintf("from=%.0f to=%.0f", from, from + 3600)
    is_unfit = $6 == "nvidia1" && from >= fault && from < fault + 5 * 3600
    record("device", span, (length($1) ? "uuid=" $1 " " : "") \
        (is_unfit ? "state=6 unfit_ms=3600000" : "seen_ms=3600000 state=0 unfit_ms=0"))
    if ($6 ~ /^nvidia/ && from >= waste && from < waste + 6 * 3600)
        use(span, sprintf("user=erin job=slurm_4698 run=%.0f account=biology name=simulated", waste),
            $6 == "nvidia0" ? 190 : 70, $6 == "nvidia0" ? 0.18 : 0, $6 == "nvidia0" ? 6 : 0)
    if ($6 != "nvidia1")
        return
    if (from == fault - 3600)
        use(span, sprintf("user=bob job=slurm_4402 run=%.0f account=speech name=simulated", from),
            620, 0.95, 70)
    if (from == fault) {
        event(from, "type=xid code=79 severity=failure job=slurm_4402 user=bob " \
            "text=\"fallen off the bus (simulated)\"")
        event(from, "type=state code=6 severity=failure text=\"it has left the bus (simulated)\"")
    }
    if (from == fault + 5 * 3600)
        event(from, "type=state code=0 severity=okay text=ok")
}

NR > 1 {
    fault = end - 9 * 86400
    waste = end - 86400
    for (from = day * 86400; from < (day + 1) * 86400 && from < end; from += 3600)
        hour(from)
}
