/* amdgpu's binary table. */
#include "backends/amd/gpu_metrics.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct gpu_metrics table, cut;
    bool known = gpu_metrics_decode(data, size, &table);
    /* A file that is cut short gives no figure that the whole one lacks. */
    char *shorter = text_around("", data, size / 2, "");
    CHECK(!gpu_metrics_decode((uint8_t *)shorter, size / 2, &cut) || known);
    free(shorter);
    for (enum amd_metric metric = 0; metric < METRIC_COUNT; metric++) {
        const struct metric_value *value = &table.metrics[metric], *part = &cut.metrics[metric];
        CHECK(value->count ? known && value->members : !value->sum && !value->members);
        CHECK((uint32_t)__builtin_popcount(value->members) <= value->count);
        CHECK(value->count != 1 || value->sum != UINT64_MAX); /* the marker for "absent" */
        for (size_t i = 0; i < KEPT_ELEMENTS; i++)
            CHECK(value->elements[i] <= (i < value->count ? value->sum : 0));
        CHECK(part->count <= value->count && part->sum <= value->sum);
    }
    return 0;
}
