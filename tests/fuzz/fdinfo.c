/* A DRM client's fdinfo. */
#include "backends/process/fdinfo.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>

static struct fdinfo parse(const char *before, const uint8_t *data, size_t size) {
    struct fdinfo info;
    char *text = text_around(before, data, size, "");
    fdinfo_parse(text, &info);
    free(text);
    return info;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct fdinfo info = parse("", data, size);
    CHECK(isnan(info.memory) || (isfinite(info.memory) && info.memory >= 0));
    CHECK(isnan(info.host_memory) || (isfinite(info.host_memory) && info.host_memory >= 0));
    CHECK(strnlen(info.bus, sizeof info.bus) < sizeof info.bus && (info.has_id || !info.id));

    /* Lines that make no sense cost nothing else. */
    struct fdinfo noisy =
        parse("drm-engine-gfx:\t-1 ns\ndrm-resident-vram:\t4 furlongs\n:\n\n", data, size);
    CHECK(noisy.id == info.id && strcmp(noisy.bus, info.bus) == 0);
    CHECK(isnan(info.memory) ? isnan(noisy.memory) : noisy.memory == info.memory);
    for (size_t i = 0; i < ENGINE_CLASSES; i++) {
        const struct fdinfo_engine *engine = &info.engines[i];
        CHECK(engine->capacity ? engine->capacity <= UINT16_MAX : !engine->busy);
        CHECK(noisy.engines[i].busy == engine->busy &&
              noisy.engines[i].capacity == engine->capacity);
    }
    return 0;
}
