/* The kubelet's checkpoint. */
#include "backends/allocation/checkpoint.h"
#include "tests/fuzz/fuzz.h"

static bool parse(const uint8_t *data, size_t size, struct pod_list *pods) {
    char *text = text_around("", data, size, "");
    bool sound = checkpoint_parse(text, size, &(struct slice_counts){0}, pods);
    free(text);
    CHECK(sound || !pods->count);
    return sound;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct pod_list pods = {0};
    bool sound = parse(data, size, &pods);
    for (size_t i = 0; i < pods.count; i++) {
        const char *job = pods.at[i].allocation.job;
        CHECK(text_starts(job, "pod_") && text_made_of(job + 4, HEX_DIGITS "-"));
        CHECK(pods.at[i].device_count);
        for (size_t at = 0; at < pods.at[i].device_count; at++)
            CHECK(pods.at[i].devices[at].share > 0 && pods.at[i].devices[at].share <= 1);
        for (size_t other = 0; other < i; other++)
            CHECK(strcmp(job, pods.at[other].allocation.job) != 0);
    }
    pod_list_free(&pods);
    if (sound && data[size - 1] == '}')
        CHECK(!parse(data, size - 1, &pods) && !parse(data, size / 2, &pods));
    return 0;
}
