/* Each event is an item for the packer. A level counter and its accumulator are one item, which
 * also takes the only slot of a block that stands for "one such pair a pass". A derived counter is
 * an item with no events, which is moved to a pass of its own afterwards. */
#include "backends/amd_counters/plan/plan.h"

#include "backends/amd_counters/plan/lines.h"
#include "backends/amd_counters/plan/names.h"

#include <stdlib.h>
#include <string.h>

#define BLOCK_PAIR BLOCK_COUNT

/* A counter as it was asked for. */
struct plan_request {
    const struct pmc_counter *counter, *accumulator; /* the second may be NULL */
    enum block block;
    char event[PMC_NAME_SIZE];
    uint16_t item;
    bool printed; /* false for a repeat */
};

struct work {
    struct packing packing;
    size_t count;
    struct plan_request *requests;
    uint16_t *item_of;
    struct lines lines;
    struct pack_group *groups;
    uint16_t ratios[PACK_MAX_ITEMS][2];
};

static int by_name(const struct pmc_counter *a, const struct pmc_counter *b) {
    int order = strcmp(a->name, b->name);
    if (!order)
        order = (a->channel > b->channel) - (a->channel < b->channel);
    return order ? order : (a->device > b->device) - (a->device < b->device);
}

static int by_event(const void *left, const void *right) {
    const struct plan_request *a = left, *b = right;
    return a->block != b->block ? (int)a->block - (int)b->block : strcmp(a->event, b->event);
}

/* Within an event, pairs come first. */
static int by_request(const void *left, const void *right) {
    const struct plan_request *a = left, *b = right;
    int order = by_event(a, b);
    if (!order)
        order = !a->accumulator - !b->accumulator;
    if (!order)
        order = by_name(a->counter, b->counter);
    return order || !a->accumulator ? order : by_name(a->accumulator, b->accumulator);
}

static void gather_requests(struct work *work, const struct pmc *pmc) {
    for (size_t i = 0; i < pmc->count; i++) {
        const struct pmc_counter *counter = &pmc->counters[i];
        work->item_of[i] = NO_ITEM;
        if (name_is_accumulator(counter->name)) {
            work->requests[work->count - 1].accumulator = counter;
            continue;
        }
        struct plan_request *request = &work->requests[work->count++];
        *request =
            (struct plan_request){counter, NULL, name_block(counter->name), "", NO_ITEM, false};
        if (name_is_derived(counter->name))
            text_copy(request->event, PMC_NAME_SIZE, counter->name);
        else
            name_event(counter->name, request->event);
    }
    qsort(work->requests, work->count, sizeof *work->requests, by_request);
}

static size_t new_event(struct packing *packing, enum block block) {
    if (packing->event_count < PACK_MAX_EVENTS)
        packing->block_of[packing->event_count] = (uint8_t)block;
    return packing->event_count++;
}

/* `first` is the first request for the same event. */
static bool new_item(struct packing *packing, struct plan_request *request,
                     const struct plan_request *first) {
    if (packing->item_count == PACK_MAX_ITEMS)
        return false;
    request->item = (uint16_t)packing->item_count++;
    if (name_is_derived(request->counter->name))
        return true;
    struct pack_item *item = &packing->items[request->item];
    return pack_item_add(item, request == first ? new_event(packing, request->block)
                                                : packing->items[first->item].events[0]) &&
           (!request->accumulator || (pack_item_add(item, new_event(packing, BLOCK_SQ)) &&
                                      pack_item_add(item, new_event(packing, BLOCK_PAIR))));
}

static bool is_level_of_a_pair(const struct plan_request *request,
                               const struct plan_request *first) {
    for (; !request->accumulator && first->accumulator; first++)
        if (!by_name(first->counter, request->counter))
            return true;
    return false;
}

static void make_items(struct work *work, struct plan *plan, struct pmc *pmc, unsigned wanted) {
    const struct plan_request *first = work->requests;
    for (struct plan_request *request = work->requests; request < work->requests + work->count;
         request++) {
        if (by_event(first, request))
            first = request;
        bool repeat = request != first && !by_request(request - 1, request);
        request->printed = !repeat && !is_level_of_a_pair(request, first);
        size_t names = request->printed ? 1U + (request->accumulator != NULL) : 0;
        if (!(wanted & 1U << request->block)) {
            plan->left_out += names;
            continue;
        }
        plan->counters += names;
        request->item = repeat ? request[-1].item : first->item;
        if ((request == first || (request->accumulator && !repeat)) &&
            !new_item(&work->packing, request, first)) {
            pmc_error(pmc, request->counter->place, "%s: more than %d events, which no GPU has",
                      request->counter->name, PACK_MAX_EVENTS);
            return;
        }
        if (request == first && name_is_derived(request->counter->name))
            buffer_format(&plan->notes,
                          "%s has a pass of its own, since its terms are not known; list them "
                          "instead to save passes\n",
                          request->counter->name);
        work->item_of[request->counter - pmc->counters] = request->item;
    }
}

/* X_LEVEL over X is a latency, and only means one if both are from the same pass. */
static size_t gather_ratios(struct work *work) {
    size_t count = 0;
    for (size_t i = 0; i < work->count; i++) {
        const struct plan_request *level = &work->requests[i];
        struct plan_request key = *level;
        char *ending = strrchr(key.event, '_');
        if (level->item == NO_ITEM || (i && !by_event(level - 1, level)) || !ending ||
            strcmp(ending, "_LEVEL") != 0)
            continue;
        *ending = '\0';
        const struct plan_request *divisor =
            bsearch(&key, work->requests, work->count, sizeof key, by_event);
        if (!divisor)
            continue;
        while (divisor > work->requests && !by_event(divisor - 1, divisor))
            divisor--;
        work->ratios[count][0] = level->item;
        work->ratios[count++][1] = divisor->item;
    }
    return count;
}

static bool has_pair(const struct packing *packing, struct pack_group line) {
    for (size_t i = 0; i < line.count; i++)
        if (packing->items[line.items[i]].count > 1)
            return true;
    return false;
}

static void set_derived_apart(struct packing *packing) {
    if (!packing->event_count)
        packing->passes = 0;
    for (size_t i = 0; i < packing->item_count; i++)
        if (!packing->items[i].count)
            packing->items[i].pass = (uint16_t)packing->passes++;
}

static bool pack_lines(struct work *work, struct plan *plan, size_t ratios, bool ratios_first) {
    const struct lines *lines = &work->lines;
    struct pack_group *next = work->groups + (ratios_first ? ratios : 0);
    for (size_t i = 0; i < ratios; i++)
        work->groups[ratios_first ? i : lines->count + i] = (struct pack_group){2, work->ratios[i]};
    for (int paired = 1; paired >= 0; paired--)
        for (size_t i = 0; i < lines->count; i++)
            if (has_pair(&work->packing, lines->groups[i]) == paired)
                *next++ = lines->groups[i];
    if (!pack(&work->packing, work->groups, lines->count + ratios))
        return false;
    set_derived_apart(&work->packing);
    plan->passes = work->packing.passes;
    plan->bound = work->packing.bound;
    plan->lines = lines->count;
    plan->whole_lines = 0;
    for (size_t i = 0; i < lines->count; i++)
        plan->whole_lines += pack_is_together(&work->packing, lines->groups[i]);
    return true;
}

/* Lines that can all stay whole do. Where some must be split anyway, ratios go before them. */
static bool arrange(struct work *work, struct plan *plan, const struct pmc *pmc) {
    for (enum block block = 0; block < BLOCK_COUNT; block++)
        work->packing.slots[block] = blocks[block].slots;
    work->packing.slots[BLOCK_PAIR] = 1;
    size_t ratios = gather_ratios(work);
    if (!lines_gather(&work->lines, pmc, work->item_of))
        return false;
    work->groups = calloc(work->lines.count + ratios + 1, sizeof *work->groups);
    return work->groups && pack_lines(work, plan, ratios, false) &&
           (plan->whole_lines == plan->lines || !ratios || pack_lines(work, plan, ratios, true));
}

static void print_counter(struct buffer *text, const struct pmc_counter *counter) {
    buffer_word(text, counter->name);
    if (counter->channel != NO_CHANNEL)
        buffer_format(text, "[%d]", counter->channel);
    if (counter->device != EVERY_DEVICE)
        buffer_format(text, DEVICE_QUALIFIER "%d", counter->device);
}

static bool print(const struct work *work, const struct pmc *pmc, struct buffer *text) {
    for (size_t pass = 0; pass < work->packing.passes; pass++) {
        buffer_add(text, "pmc:");
        for (const struct plan_request *request = work->requests;
             request < work->requests + work->count; request++) {
            if (!request->printed || request->item == NO_ITEM ||
                work->packing.items[request->item].pass != pass)
                continue;
            print_counter(text, request->counter);
            if (request->accumulator)
                print_counter(text, request->accumulator);
        }
        buffer_add(text, "\n");
    }
    for (enum filter filter = 0; filter < FILTER_COUNT; filter++) {
        buffer_format(text, "\n%s:", filter_names[filter]);
        if (*pmc->filters[filter])
            buffer_word(text, pmc->filters[filter]);
    }
    buffer_add(text, "\n");
    return !text->failed;
}

bool plan_make(struct plan *plan, struct pmc *pmc, const struct arch *arch, unsigned wanted) {
    *plan = (struct plan){0};
    names_check(pmc, arch);
    if (pmc->error_count)
        return false;
    struct work *work = calloc(1, sizeof *work);
    struct plan_request *requests = calloc(pmc->count + 1, sizeof *requests);
    uint16_t *item_of = calloc(pmc->count + 1, sizeof *item_of);
    bool made = work && requests && item_of;
    if (made) {
        work->requests = requests;
        work->item_of = item_of;
        gather_requests(work, pmc);
        make_items(work, plan, pmc, wanted);
        made = !pmc->error_count && arrange(work, plan, pmc) && print(work, pmc, &plan->text);
        lines_free(&work->lines);
        free(work->groups);
    }
    if (!made && !pmc->error_count)
        pmc_error(pmc, (struct pmc_place){"plan", 0}, "out of memory");
    free(item_of);
    free(requests);
    free(work);
    return made;
}

void plan_free(struct plan *plan) {
    buffer_free(&plan->text);
    buffer_free(&plan->notes);
}
