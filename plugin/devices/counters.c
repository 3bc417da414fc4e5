#include "plugin/devices/counters.h"

#include <math.h>

uint64_t counters_send(const struct registry *owners, const struct sample *sample,
                       struct source source) {
    const struct device *owner = registry_find(owners, sample->key);
    uint64_t rejected = 0, interval_ns = source.interval_ns;
    for (size_t i = 0; owner && owner->id.selected && i < sample->counter_count; i++) {
        const struct counter *counter = &sample->counters[i];
        char name[NAME_SIZE];
        name_field(name, COUNTER_PREFIX, counter->name);
        source.instance = owner->id.name;
        source.interval_ns = interval_ns * counter->reads;
        rejected += isinf(counter->value) != 0;
        output_gauge(&source, "gauge", name, isinf(counter->value) ? (double)NAN : counter->value);
    }
    return rejected;
}
