#include "plugin/devices/counters.h"

#include <math.h>

static uint64_t send_all(const struct registry *owners, const struct sample *sample,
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

void counters_send(const struct registry *owners, struct backend_read *backend,
                   const struct device_read *read) {
    char who[NAME_SIZE + 16];
    text_format(who, sizeof who, "counters of %s", read->device->id.name);
    if (read->answered)
        backend->context.rejected += send_all(owners, read->sample, read->source);
    if (backend->answer)
        complain(&read->device->counters, LOG_ERR, who,
                 read->state >= STATE_WARNING ? read->reason : "", "being read again");
}
