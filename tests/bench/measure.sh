#!/bin/bash
# What the benchmarks of accel-top share. They compare two figures of one run, and never wall time,
# so that they also hold on a busy machine. A command's output is left in $work/output.
set -euo pipefail
export ACCEL_TOP_CONFIG=/dev/null LC_ALL=C.UTF-8 TZ=UTC
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
missed=0

# judge WHAT FIGURE AGAINST TARGET: the one figure may be TARGET times the other.
judge() {
    awk -v what="$1" -v a="$2" -v b="$3" -v target="$4" 'BEGIN {
        is_met = a > 0 && a <= b * target
        printf "%-80s %7.2f (at most %g)  %s\n", what, a / b, target, is_met ? "ok" : "MISSED"
        exit !is_met
    }' || missed=1
}

finish() {
    exit $missed
}

# expect COUNT TEXT: a fast wrong answer is no result.
expect() {
    [ "$(grep -o -- "$2" "$work/output" | wc -l)" = "$1" ] ||
        { echo "expected \"$2\" $1 times in:" && head -n 20 "$work/output" && exit 1; } >&2
}

# cpu_ms COMMAND...: of all its threads, in the program and in the kernel.
cpu_ms() {
    local TIMEFORMAT='%3U %3S'
    { time "$@" >"$work/output" 2>"$work/errors"; } 2>&1 | awk '{ print 1000 * ($1 + $2) }'
}

# judge_cpu WHAT FUNCTION AGAINST TARGET: they take turns, and the median of the pairs counts.
judge_cpu() {
    local ms against_ms
    for _ in {1..9}; do
        against_ms=$(cpu_ms "$3")
        ms=$(cpu_ms "$2")
        echo $((1000 * ms / against_ms)) "$ms" "$against_ms"
    done >"$work/pairs"
    read -r _ ms against_ms < <(sort -n "$work/pairs" | sed -n 5p)
    judge "$1 ($ms and $against_ms ms)" "$ms" "$against_ms" "$4"
}

system_calls() {
    strace -f -qq -o "$work/calls" "$@" >"$work/output"
    wc -l <"$work/calls"
}

# The kernel adds a child's bytes to those of the shell that waits for it.
bytes_read() (
    "$@" >"$work/output" 2>"$work/errors"
    shell=$BASHPID
    sed -n 's/^rchar: //p' "/proc/$shell/io"
)

peak_bytes() {
    command time -o "$work/memory" -f %M "$@" >"$work/output"
    echo $((1024 * $(<"$work/memory")))
}
