#include "tests/sim/counters_reader.h"

#include <poll.h>

#define INTERVAL_MS 15

struct counters_seen counters_seen;

void counters_open_with(const char *options) {
    counters_seen = (struct counters_seen){"", NULL};
    /* Notices also go to stderr, which the backend's process inherits. */
    int kept = dup(STDERR_FILENO);
    FILE *sink = fopen(scratch("stderr"), "we");
    REQUIRE(kept >= 0 && sink && dup2(fileno(sink), STDERR_FILENO) >= 0);
    probe_open(VENDOR_amd_counters, options);
    dup2(kept, STDERR_FILENO);
    close(kept);
    fclose(sink);
}

void counters_open(const char *names) {
    write_file(scratch("set.txt"), "pmc: %s\n", names);
    counters_open_with(format("CounterFile=%s", scratch("set.txt")));
}

const struct answer *counters_read(void) {
    if (counters_seen.answer)
        poll(NULL, 0, INTERVAL_MS);
    const struct answer *answer = counters_seen.answer = probe_read();
    if (answer->notices.length)
        counters_seen.notices = format("%s%s", counters_seen.notices, answer->notices.bytes);
    assert_lacks(calls(), "misuse");
    return answer;
}

const struct counter *counters_find(size_t gpu, const char *name) {
    const struct answer *answer = counters_seen.answer;
    if (answer->count <= gpu)
        give_up(__FILE__, __LINE__, "no GPU %zu: %s", gpu, answer->fault.why);
    for (size_t i = 0; i < answer->samples[gpu].counter_count; i++)
        if (strcmp(answer->samples[gpu].counters[i].name, name) == 0)
            return &answer->samples[gpu].counters[i];
    return NULL;
}

struct counter counters_await(size_t gpu, const char *name) {
    const struct counter *counter;
    WAIT_UNTIL((counters_read(), counter = counters_find(gpu, name)) && !isnan(counter->value));
    return *counter;
}
