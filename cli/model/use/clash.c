#include "cli/model/use/clash.h"

#include <stdlib.h>
#include <string.h>

/* A writer's first record can reach back a little, to the last read of the one before. */
#define HANDOVER_S 60

/* When one writer had one device. */
struct writer_times {
    const char *device, *writer;
    struct periods times;
};

struct writer_list {
    struct writer_times *items;
    size_t count;
};

static void add_times(struct writer_list *list, const struct use_history *history,
                      struct period window) {
    size_t i = 0;
    while (i < list->count && (strcmp(list->items[i].writer, history->writer) != 0 ||
                               strcmp(list->items[i].device, history->device) != 0))
        i++;
    if (i == list->count)
        *APPEND(list->items, list->count) =
            (struct writer_times){history->device, history->writer, {0}};
    struct periods *times = &list->items[i].times;
    for (size_t span = 0; span < history->span_count; span++)
        if (overlap_s(history->spans[span].time, window))
            *APPEND(times->items, times->count) = period_shared(history->spans[span].time, window);
}

static bool clashes(const struct writer_times *a, const struct writer_times *b) {
    int64_t shared_s = 0;
    if (strcmp(a->device, b->device) != 0)
        return false;
    for (size_t i = 0; i < a->times.count; i++)
        shared_s += periods_overlap_s(&b->times, a->times.items[i]);
    int64_t shorter_s =
        earlier(periods_overlap_s(&a->times, ALL_TIME), periods_overlap_s(&b->times, ALL_TIME));
    return shared_s > earlier(HANDOVER_S, shorter_s / 2 + 1);
}

static const char *name_of(const struct writer_times *it) {
    return *it->writer ? it->writer : "one of version 0.1.0";
}

static void warn_of_first(const struct writer_list *list, const char *host) {
    const struct writer_times *items = list->items;
    for (size_t a = 0; a < list->count; a++)
        for (size_t b = 0; b < a; b++)
            if (clashes(&items[a], &items[b])) {
                warn_once("two machines named %s clash, or its clock went back: the writers %s and "
                          "%s have records of the same time. Both are billed. Give each machine a "
                          "Hostname of its own",
                          host, name_of(&items[b]), name_of(&items[a]));
                return;
            }
}

/* A `use` record can stay open under a former writer, so `device` records tell better. */
void warn_of_clash(const struct host_use *use, const char *host, struct period window) {
    struct writer_list list = {0};
    bool has_devices = false, has_several = false;
    for (size_t i = 0; i < use->count; i++) {
        has_devices |= use->histories[i].of_device;
        has_several |= strcmp(use->histories[i].writer, use->histories->writer) != 0;
    }
    if (!has_several)
        return;
    for (size_t i = 0; i < use->count; i++)
        if (use->histories[i].in_window && use->histories[i].of_device == has_devices)
            add_times(&list, &use->histories[i], window);
    for (size_t i = 0; i < list.count; i++)
        periods_join(&list.items[i].times);
    warn_of_first(&list, host);
    for (size_t i = 0; i < list.count; i++)
        free(list.items[i].times.items);
    free(list.items);
}
