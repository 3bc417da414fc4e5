/* Takes the place of tests/sim/script.c, so that the stand-in NVML costs next to nothing. It has
 * BENCH_DEVICES GPUs, and the PIDs from 1 to BENCH_PROCESSES are dealt out among them. */
#include "plugin/schema/sample.h"
#include "tests/bench/tally.h"
#include "tests/sim/script.h"

#include <string.h>

static struct tally *tally;
static unsigned long devices;
static struct buffer processes[MAX_DEVICES];
static double time_s;

static unsigned long setting(const char *name) {
    const char *text = getenv(name);
    return text ? strtoul(text, NULL, 10) : 1;
}

void script_load(void) {
    time_s = to_seconds(now_ns());
    if (tally)
        return;
    tally = tally_map();
    devices = setting("BENCH_DEVICES");
    for (unsigned long pid = setting("BENCH_PROCESSES"); pid; pid--) {
        char item[32];
        text_format(item, sizeof item, "%lu:900:7,", pid);
        buffer_add(&processes[pid % devices], item);
    }
}

const char *script_text(int device, const char *key) {
    return *key == 'c' && strcmp(key, "compute") == 0 ? processes[device].bytes : NULL;
}

const char *script_numbered(int device, const char *kind, unsigned number) {
    (void)device, (void)kind, (void)number;
    return NULL;
}

double script_number(int device, const char *key, double fallback) {
    return device == NO_DEVICE && strcmp(key, "nvidia") == 0 ? (double)devices : fallback;
}

long script_enter(int device, const char *function) {
    (void)device, (void)function;
    tally->calls++;
    return 0;
}

bool script_wants_ones(void) {
    return false;
}

double script_load_level(int device) {
    (void)device;
    return 0.5;
}

double script_time(void) {
    return time_s;
}

double script_joules(int device, double idle_w, double full_w) {
    (void)device;
    return (idle_w + full_w) / 2 * time_s;
}
