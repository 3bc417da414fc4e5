#include "cli/model/use/costs.h"

#include <stdlib.h>
#include <string.h>

static bool is_allocated_in(const struct use_history *history, struct period time) {
    size_t i = FIRST_ENDING_AFTER(history->spans, history->span_count, time.from);
    for (; i < history->span_count && history->spans[i].time.from < time.to; i++)
        if (history->spans[i].amounts.of[USED_ALLOCATED] > 0)
            return true;
    return false;
}

/* The runs that have allocated time, in their order. */
struct allocated_runs {
    struct allocated_run {
        struct period run; /* its first second */
        const struct use_history *history;
    } * items;
    size_t count;
};

static int by_run(const void *left, const void *right) {
    const struct allocated_run *a = left, *b = right;
    return (a->run.from > b->run.from) - (a->run.from < b->run.from);
}

/* A job's allocation is in the records of one user, and pays for the processes of its others. */
static void note_allocation(const struct allocated_runs *all, const struct use_history *held) {
    size_t i = FIRST_ENDING_AFTER(all->items, all->count, held->run);
    for (; i < all->count && all->items[i].run.from == held->run; i++) {
        const struct use_history *it = all->items[i].history;
        if (strcmp(it->job, held->job) != 0 || strcmp(it->device, held->device) != 0)
            continue;
        for (size_t span = 0; span < held->span_count; span++)
            held->spans[span].is_allocated |= is_allocated_in(it, held->spans[span].time);
    }
}

static void note_allocations(const struct host_use *use) {
    struct allocated_runs all = {0};
    for (size_t i = 0; i < use->count; i++) {
        const struct use_history *it = &use->histories[i];
        if (it->run && is_allocated_in(it, ALL_TIME))
            *APPEND(all.items, all.count) = (struct allocated_run){{it->run, it->run + 1}, it};
    }
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, by_run);
    for (size_t i = 0; i < use->count; i++)
        note_allocation(&all, &use->histories[i]);
    free(all.items);
}

void costs_prepare(struct host_use *use, const struct prices *prices) {
    bool has_held_jobs = false;
    for (size_t i = 0; i < use->count; i++) {
        const struct use_history *history = &use->histories[i];
        /* An owner's series do not tell allocated devices from others. */
        bool is_allocated = history->from_rrd && is_allocated_in(history, ALL_TIME);
        for (size_t span = 0; span < history->span_count; span++) {
            struct use_span *it = &history->spans[span];
            it->is_allocated = is_allocated || it->amounts.of[USED_ALLOCATED] > 0;
            has_held_jobs |= history->run && !it->is_allocated && it->amounts.of[USED_HELD] > 0;
            models_of(use, history)->has_meter |= !isnan(it->amounts.of[USED_ENERGY]);
        }
    }
    if (has_held_jobs)
        note_allocations(use);
    for (size_t d = 0; d < use->models.names.count; d++)
        for (size_t i = 0; i < use->models.devices[d].count; i++) {
            struct model_sighting *it = &use->models.devices[d].items[i];
            it->hour_price = prices_charge_hours(prices) ? price_of_hour(prices, it->model) : 0;
        }
}

struct costing {
    const struct prices *prices;
    const char *host;
    struct cost_doubts *doubts;
};

static bool lacks_energy(const struct prices *prices, const struct device_models *device) {
    return prices->has_kwh && !device->has_meter;
}

static void name_if_in_doubt(const struct costing *costing, const struct device_models *device,
                             const struct model_sighting *card) {
    const struct prices *prices = costing->prices;
    struct cost_doubts *doubts = costing->doubts;
    char text[SHOWN_NAME_SIZE] = "", name[2 * FILE_NAME_SIZE];
    if (isnan(card->hour_price))
        text_format(text, sizeof text, "no --price matches the model %s, so there is no cost for",
                    card->model);
    else if (lacks_energy(prices, device))
        text_format(text, sizeof text, "no energy is measured, so %s for",
                    prices_charge_hours(prices) ? "only hours are charged"
                                                : "without --price hour=N there is no cost");
    else if (prices->model_count && strcmp(card->model, NAME_UNKNOWN) == 0)
        text_format(text, sizeof text, "the model is unknown, so an hour is charged %g for",
                    card->hour_price);
    if (!*text)
        return;
    size_t count = doubts->messages.count;
    size_t number = key_index_add(&doubts->messages, text, strlen(text) + 1);
    if (number == count)
        *APPEND(doubts->lists, count) = (struct name_list){0};
    text_format(name, sizeof name, "%s%s%s", costing->host, *device->device ? "/" : "",
                device->device);
    name_list_add(&doubts->lists[number], name);
}

static double cost_of(const struct costing *costing, const struct device_models *device,
                      const struct use_span *span) {
    const struct prices *prices = costing->prices;
    struct model_sighting *card = model_at(device, span->time.to);
    double hours = span->amounts.of[span->is_allocated ? USED_ALLOCATED : USED_HELD] / HOUR_MS;
    double cost = add_known(0, span->amounts.of[USED_ENERGY] / KWH_MJ * prices->kwh);
    if (!(hours > 0))
        return cost;
    if (!card->was_charged)
        name_if_in_doubt(costing, device, card);
    card->was_charged = true;
    if (lacks_energy(prices, device) && !prices_charge_hours(prices))
        return UNKNOWN;
    return cost + hours * card->hour_price;
}

void costs_set(struct host_use *use, const struct use_request *request, const char *host,
               struct cost_doubts *doubts) {
    struct costing costing = {request->prices, host, doubts};
    struct period window = request_window(request);
    for (size_t i = 0; i < use->count; i++) {
        const struct use_history *history = &use->histories[i];
        for (size_t span = 0; !history->of_device && span < history->span_count; span++)
            if (overlap_s(history->spans[span].time, window))
                history->spans[span].cost =
                    cost_of(&costing, models_of(use, history), &history->spans[span]);
    }
}

void costs_warn(struct cost_doubts *doubts) {
    for (size_t i = 0; i < doubts->messages.count; i++)
        warn_once("%s %s", doubts->messages.keys[i].bytes, name_list_end(&doubts->lists[i]));
    key_index_free(&doubts->messages);
    free(doubts->lists);
}
