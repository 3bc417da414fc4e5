/* From the names that were asked for to counter sets that the SDK has accepted. */
#include "backends/amd_counters/gpu.h"
#include "backends/amd_counters/plan/arch.h"
#include "backends/amd_counters/plan/lines.h"

#include <stdlib.h>
#include <string.h>

/* As in a plan for rocprof, a pass has one accumulator: it takes the only slot of this block. The
 * SDK cannot be asked, since it counts one SQ slot where the hardware needs two. */
#define PAIR_BLOCK 0

struct counter_choice {
    const struct sdk_counter_info *info;
    int time_power;
    enum merge merge;
    bool settled; /* in a pass, or given up */
};

struct planner {
    struct counted_gpu *gpu;
    bool failed;
    struct catalogue catalogue;
    struct packing packing;
    const char *block_names[PACK_MAX_BLOCKS];
    struct term events[PACK_MAX_EVENTS];
    struct counter_choice choices[PACK_MAX_ITEMS]; /* one for each of the packing's items */
    struct sdk_id ids[PACK_MAX_ITEMS];
    size_t scheduled;
};

static void leave_out(const struct planner *planner, const char *name, const char *why) {
    report_notice("%s is left out on %s: %s", name, planner->gpu->arch, why);
}

static sdk_status take_counters(struct sdk_id agent, struct sdk_id *counters, size_t count,
                                void *data) {
    (void)agent;
    struct catalogue *catalogue = data;
    free(catalogue->at);
    *catalogue = (struct catalogue){0, calloc(count + 1, sizeof *catalogue->at)};
    if (!catalogue->at)
        return SDK_OUT_OF_RESOURCES;
    while (catalogue->count < count) {
        struct sdk_counter_info *info = &catalogue->at[catalogue->count];
        sdk_status status =
            sdk.query_counter_info(counters[catalogue->count], SDK_COUNTER_INFO_V0, info);
        if (status != SDK_SUCCESS)
            return status;
        info->id = counters[catalogue->count++];
        info->name = info->name ? info->name : "";
        info->block = info->block ? info->block : "";
        info->expression = info->expression ? info->expression : "";
    }
    return SDK_SUCCESS;
}

/* `block` is "" for PAIR_BLOCK. */
static bool add_event(struct planner *planner, struct pack_item *item, struct term term,
                      const char *block) {
    struct packing *packing = &planner->packing;
    const char **names = planner->block_names;
    size_t index = 0, event = 0;
    while (index < PACK_MAX_BLOCKS && names[index] && strcmp(names[index], block) != 0)
        index++;
    while (event < packing->event_count &&
           (planner->events[event].basic != term.basic || packing->block_of[event] != index ||
            planner->events[event].accumulation != term.accumulation))
        event++;
    if (index == PACK_MAX_BLOCKS || !pack_item_add(item, event))
        return false;
    names[index] = block;
    planner->events[event] = term;
    packing->block_of[event] = (uint8_t)index;
    packing->event_count += event == packing->event_count;
    return true;
}

/* Gives the counter's item, which is new unless it was asked for before. */
static uint16_t choose(struct planner *planner, const struct sdk_counter_info *info) {
    struct packing *packing = &planner->packing;
    for (size_t item = 0; item < packing->item_count; item++)
        if (planner->choices[item].info == info)
            return (uint16_t)item;
    struct formula formula;
    struct pack_item item = {0};
    const char *why = formula_read(&planner->catalogue, info, &formula);
    bool room = packing->item_count < PACK_MAX_ITEMS;
    for (const struct term *term = formula.terms;
         !why && room && term < formula.terms + formula.term_count; term++) {
        const char *block = term->basic->block;
        room = add_event(planner, &item, (struct term){term->basic, NOT_ACCUMULATED}, block) &&
               (!term->accumulation ||
                (add_event(planner, &item, *term, block) && add_event(planner, &item, *term, "")));
    }
    if (why || !room) {
        leave_out(planner, info->name, why ? why : "there are too many counters");
        return NO_ITEM;
    }
    planner->choices[packing->item_count] =
        (struct counter_choice){info, formula.time_power, formula.merge, false};
    packing->items[packing->item_count] = item;
    return (uint16_t)packing->item_count++;
}

/* In the catalogue's order, so that the order of the names changes nothing. */
static void choose_all(struct planner *planner, const struct pmc *wanted, uint16_t *item_of) {
    const struct catalogue *catalogue = &planner->catalogue;
    for (size_t i = 0; i < wanted->count; i++) {
        const char *name = wanted->counters[i].name;
        item_of[i] = NO_ITEM;
        if (!catalogue_find(catalogue, name, strlen(name)))
            leave_out(planner, name, "it has no such counter. rocprofv3 --list-avail lists them");
    }
    for (const struct sdk_counter_info *info = catalogue->at;
         info < catalogue->at + catalogue->count; info++)
        for (size_t i = 0; i < wanted->count; i++)
            if (strcmp(wanted->counters[i].name, info->name) == 0)
                item_of[i] = choose(planner, info);
}

static sdk_status create_config(struct planner *planner, size_t count, struct sdk_id *config) {
    config->handle = 0; /* or the SDK would add that set's counters */
    return sdk.create_counter_config(planner->gpu->agent, planner->ids, count, config);
}

/* Offers the SDK more and more of the block's events. Until it refuses, our table stands. */
static unsigned find_slots(struct planner *planner, size_t block) {
    enum block known = block_find(planner->block_names[block]);
    unsigned accepted = 0;
    for (size_t event = 0; event < planner->packing.event_count; event++) {
        if (planner->packing.block_of[event] != block || planner->events[event].accumulation)
            continue;
        struct sdk_id config;
        planner->ids[accepted] = planner->events[event].basic->id;
        sdk_status status = create_config(planner, accepted + 1, &config);
        if (status == SDK_EXCEEDS_HW_LIMIT && accepted)
            return accepted;
        if (status == SDK_SUCCESS) {
            sdk.destroy_counter_config(config);
            accepted++;
        }
    }
    return (unsigned)max_u64(accepted, known == BLOCK_COUNT ? 1 : blocks[known].slots);
}

static void fit_to_hardware(struct planner *planner) {
    struct packing *packing = &planner->packing;
    packing->slots[PAIR_BLOCK] = 1;
    for (size_t block = PAIR_BLOCK + 1; block < PACK_MAX_BLOCKS && planner->block_names[block];
         block++)
        packing->slots[block] = find_slots(planner, block);
    for (size_t item = 0; item < packing->item_count; item++)
        if (pack_item_overflow(packing, &packing->items[item]) != PACK_MAX_BLOCKS) {
            leave_out(planner, planner->choices[item].info->name,
                      "its terms do not fit in one pass");
            planner->choices[item].settled = true;
            packing->items[item].count = 0;
        }
}

/* Grows a counter set from what is left of a planned pass. What the SDK refuses in company is left
 * for another set; what it refuses alone is given up. False if nothing was left. */
static bool make_pass(struct planner *planner, size_t planned) {
    struct schedule *schedule = &planner->gpu->schedule;
    struct scheduled_pass pass = {.counters = schedule->counters + planner->scheduled};
    for (size_t item = 0; item < planner->packing.item_count; item++) {
        struct counter_choice *choice = &planner->choices[item];
        struct sdk_id config;
        if (choice->settled || planner->packing.items[item].pass != planned)
            continue;
        if (sdk.one_pass_only && schedule->pass_count) {
            leave_out(planner, choice->info->name,
                      "it needs a second pass, which is only safe from ROCm 7.0 on");
            choice->settled = true;
            continue;
        }
        planner->ids[pass.count] = choice->info->id;
        sdk_status status = create_config(planner, pass.count + 1, &config);
        choice->settled = status == SDK_SUCCESS || !pass.count;
        if (status == SDK_SUCCESS) {
            if (pass.count)
                sdk.destroy_counter_config(pass.config);
            pass.config = config;
            pass.counters[pass.count++] =
                (struct scheduled){choice->info->name, choice->time_power, choice->merge, 0, 0};
        } else if (choice->settled) {
            leave_out(planner, choice->info->name, sdk_explain(status));
            planner->failed |= status != SDK_EXCEEDS_HW_LIMIT &&
                               !gpu_check(planner->gpu, "making a counter set", status);
        }
    }
    if (pass.count)
        schedule->passes[schedule->pass_count++] = pass;
    planner->scheduled += pass.count;
    return pass.count;
}

static bool make_schedule(struct planner *planner, const struct pmc *wanted, uint16_t *item_of) {
    struct counted_gpu *gpu = planner->gpu;
    if (!gpu_check(
            gpu, "listing its counters",
            sdk.iterate_agent_supported_counters(gpu->agent, take_counters, &planner->catalogue)))
        return false;
    choose_all(planner, wanted, item_of);
    fit_to_hardware(planner);

    struct lines lines;
    size_t most = planner->packing.item_count + 1;
    gpu->schedule = (struct schedule){0, calloc(most, sizeof(struct scheduled_pass)),
                                      calloc(most, sizeof(struct scheduled))};
    bool packed = lines_gather(&lines, wanted, item_of) && gpu->schedule.passes &&
                  gpu->schedule.counters && pack(&planner->packing, lines.groups, lines.count);
    lines_free(&lines);
    if (!packed)
        return gpu_check(gpu, "planning", SDK_OUT_OF_RESOURCES);
    for (size_t planned = 0; planned < planner->packing.passes; planned++)
        while (make_pass(planner, planned))
            continue;
    return gpu->schedule.pass_count || !planner->failed;
}

bool gpu_plan(struct counted_gpu *gpu, const struct pmc *wanted) {
    struct planner *planner = calloc(1, sizeof *planner);
    uint16_t *item_of = calloc(wanted->count, sizeof *item_of);
    if (planner && item_of) {
        planner->gpu = gpu;
        planner->block_names[PAIR_BLOCK] = "";
        gpu->planned = make_schedule(planner, wanted, item_of);
        free(planner->catalogue.at);
    }
    if (!gpu->planned) {
        free(gpu->schedule.passes);
        free(gpu->schedule.counters);
        gpu->schedule = (struct schedule){0};
    }
    free(item_of);
    free(planner);
    return gpu->planned;
}
