#include "tests/support/npus.h"

const char *const npu_families[8] = {"310",  "310B", "310P", "310P-duo",
                                     "910A", "910B", "A3",   "950"};

static const struct answer *first_answer(const char *words, const char *options) {
    script("%s", words);
    probe_open(VENDOR_ascend, options);
    return probe_read();
}

const struct answer *npus_by_library(const char *words) {
    return first_answer(words, "");
}

const struct answer *npus_by_command(const char *words) {
    return first_answer(words, NO_LIBRARY);
}

const struct answer *npus_from_table(const char *text) {
    const char *refusal = scratch("refusal");
    write_file(scratch("table"), "%s", text);
    write_file(refusal, "This device does not support querying that.\n");
    return npus_by_command(
        format("smi.info.file=%s smi.usages.file=%s smi.common.file=%s smi.health.file=%s "
               "smi.proc-mem.file=%s",
               scratch("table"), refusal, refusal, refusal, refusal));
}

struct sample npu_copy(const struct answer *answer, size_t index) {
    if (answer->count <= index)
        give_up(__FILE__, __LINE__, "no chip %zu: %s", index, answer->fault.why);
    struct sample copy = answer->samples[index];
    copy.processes = NULL;
    return copy;
}

char *npu_differences(const struct sample *a, const struct sample *b) {
    char *names = format("%s", "");
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        if (a->readings[id].status != b->readings[id].status ||
            fabs(reading_of(a, id) - reading_of(b, id)) > 1e-6)
            names = format("%s%s ", names, device_series[id].name);
    return names;
}

char *npu_edit(const char *text, const char *part, const char *replacement) {
    const char *at = strstr(text, part);
    REQUIRE(at);
    return format("%.*s%s%s", (int)(at - text), text, replacement, at + strlen(part));
}
