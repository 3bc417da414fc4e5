#include "cli/model/use/use.h"

#include <stdlib.h>
#include <string.h>

void amounts_note_unmeasured(struct use_amounts *amounts, bool of_device) {
    if (isnan(amounts->of[USED_BUSY]))
        amounts->of[USED_UNMEASURED] = of_device ? amounts->of[USED_SEEN] : amounts_had_ms(amounts);
}

struct period request_window(const struct use_request *request) {
    const struct periods *periods = &request->periods;
    return period_around(periods->items[0], periods->items[periods->count - 1]);
}

struct use_amounts history_amounts(const struct use_history *history, struct period period) {
    struct use_amounts sum = NO_AMOUNTS;
    for (size_t i = 0; i < history->span_count; i++) {
        const struct use_span *span = &history->spans[i];
        int64_t shared_s = overlap_s(span->time, period);
        if (shared_s)
            amounts_add(&sum, &span->amounts, (double)shared_s / (double)period_length(span->time));
    }
    return sum;
}

double history_cost(const struct use_history *history, struct period period) {
    double sum = 0;
    for (size_t i = 0; i < history->span_count; i++) {
        const struct use_span *span = &history->spans[i];
        sum +=
            span->cost * (double)overlap_s(span->time, period) / (double)period_length(span->time);
    }
    return sum;
}

void history_sum_up(struct use_history *history, const struct use_request *request) {
    struct period window = request_window(request);
    history->time = (struct period){history->run ? history->run : FAR_FUTURE, 0};
    history->whole = NO_AMOUNTS;
    history->in_window = false;
    for (size_t i = 0; i < history->span_count; i++) {
        const struct use_span *span = &history->spans[i];
        history->time = period_around(history->time, span->time);
        history->in_window |= overlap_s(span->time, window) > 0;
        if (request->whole_jobs)
            amounts_add(&history->whole, &span->amounts, 1);
    }
}

static bool is_nobody(const char *name) {
    return *name == '_' && (strcmp(name, NAME_IDLE) == 0 || strcmp(name, NAME_UNKNOWN) == 0);
}

const char *nobody_or(const struct use_history *history, const char *fallback) {
    if (is_nobody(history->job))
        return history->job;
    return is_nobody(history->user) ? history->user : fallback;
}

void device_and_part(char *name, size_t size, const char *device, const char *part) {
    text_format(name, size, "%s%s%s", device, *part ? "_" : "", part);
}

void host_use_free(struct host_use *use) {
    free(use->histories);
    free(use->covered.items);
    models_free(&use->models);
    pods_free(&use->pods);
    key_index_free(&use->keys);
    arena_free(&use->arena);
}
