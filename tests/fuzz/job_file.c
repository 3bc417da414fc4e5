/* A file of AllocationDir. */
#include "backends/allocation/grant.h"
#include "tests/fuzz/fuzz.h"

static bool parse(const void *data, size_t size, struct grant *grant) {
    char *text = text_around("", data, size, "");
    const char *problem = grant_parse("slurm_1", text, size, (struct timespec){0}, grant);
    free(text);
    return !problem;
}

static bool parse_with_crlf(const uint8_t *data, size_t size, struct grant *grant) {
    char *text = malloc(4 * size + 2), *end = text;
    CHECK(text);
    for (size_t i = 0; i < size; i++)
        end = data[i] == '\n' ? mempcpy(end, " \r\n\t", 4) : mempcpy(end, data + i, 1);
    end = mempcpy(end, "\r\n", 2);
    bool sound = parse(text, (size_t)(end - text), grant);
    free(text);
    return sound;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct grant clean = {0}, noisy = {0};
    bool sound = parse(data, size, &clean);
    CHECK(sound == parse_with_crlf(data, size, &noisy));
    if (sound) {
        CHECK(*clean.allocation.user);
        CHECK(strcmp(clean.allocation.job, "slurm_1") == 0);
        CHECK(clean.device_count && grant_is_same(&clean, &noisy));
        CHECK(clean.allocation.since_ms == noisy.allocation.since_ms);
        for (size_t i = 0; i < clean.device_count; i++)
            CHECK(is_printable(clean.devices[i].name, DEVICE_NAME_SIZE) &&
                  strcmp(clean.devices[i].name, noisy.devices[i].name) == 0);
    }
    grant_free(&clean);
    grant_free(&noisy);
    return 0;
}
