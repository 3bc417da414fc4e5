#include "backends/amd_counters/plan/names.h"

#include <string.h>

/* rocprofiler-compute defines X_ACCUM as the accumulator of X. */
#define OWN_ACCUMULATOR "_ACCUM"

static bool ends(const char *name, const char *ending) {
    size_t length = strlen(name), tail = strlen(ending);
    return length > tail && strcmp(name + length - tail, ending) == 0;
}

enum block name_block(const char *name) {
    char prefix[PMC_NAME_SIZE];
    size_t length = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    text_copy(prefix, length + 1, name);
    return name[length] == '_' && name[length + 1] ? block_find(prefix) : BLOCK_COUNT;
}

bool name_is_derived(const char *name) {
    return name_block(name) == BLOCK_COUNT;
}

/* Such as sq_waves, which is a slip and not a derived counter. */
static bool has_miswritten_block(const char *name) {
    char prefix[PMC_NAME_SIZE];
    text_copy(prefix, strcspn(name, "_") + 1, name);
    return name_is_derived(name) && block_find(prefix) != BLOCK_COUNT;
}

void name_event(const char *name, char event[PMC_NAME_SIZE]) {
    static const char *const reductions[] = {"_sum", "_avr", "_min", "_max"};
    text_copy(event, PMC_NAME_SIZE, name);
    for (size_t i = 0; i < COUNT_OF(reductions); i++)
        if (ends(name, reductions[i]))
            event[strlen(name) - strlen(reductions[i])] = '\0';
}

bool name_is_accumulator(const char *name) {
    return text_starts(name, "SQ_ACCUM_PREV") ||
           (name_block(name) == BLOCK_SQ && ends(name, OWN_ACCUMULATOR));
}

static void check_accumulator(struct pmc *pmc, const struct pmc_counter *counter) {
    const char *name = counter->name, *level = counter->starts_line ? NULL : counter[-1].name;
    if (!level)
        pmc_error(pmc, counter->place,
                  "%s has nothing before it; put the level counter that it adds up just before it",
                  name);
    else if (name_block(level) != BLOCK_SQ || name_is_accumulator(level) ||
             (ends(name, OWN_ACCUMULATOR) &&
              !(text_starts(name, level) && strcmp(name + strlen(level), OWN_ACCUMULATOR) == 0)))
        pmc_error(pmc, counter->place,
                  "%s cannot add up %s; put its level counter, of block SQ, just before it", name,
                  level);
}

static void check_channel(struct pmc *pmc, const struct pmc_counter *counter,
                          const struct arch *arch, enum block block) {
    char event[PMC_NAME_SIZE];
    unsigned channels = arch_channels(arch, block);
    name_event(counter->name, event);
    if (strcmp(event, counter->name) != 0)
        pmc_error(pmc, counter->place, "%s[%d]: %s covers every channel; write %s[%d] for one",
                  counter->name, counter->channel, counter->name, event, counter->channel);
    else if ((unsigned)counter->channel >= channels)
        pmc_error(pmc, counter->place, "%s[%d]: the last %s channel of %s is %u", counter->name,
                  counter->channel, blocks[block].name, arch->name, channels - 1);
}

void names_check(struct pmc *pmc, const struct arch *arch) {
    for (size_t i = 0; i < pmc->count; i++) {
        const struct pmc_counter *counter = &pmc->counters[i];
        enum block block = name_block(counter->name);
        if (has_miswritten_block(counter->name))
            pmc_error(pmc, counter->place,
                      "%s is no event; write its block in capitals, then _ and the event's name",
                      counter->name);
        else if (block == BLOCK_COUNT && counter->channel != NO_CHANNEL)
            pmc_error(pmc, counter->place,
                      "%s[%d]: %s belongs to no known block, so it has no channels", counter->name,
                      counter->channel, counter->name);
        else if (counter->channel != NO_CHANNEL)
            check_channel(pmc, counter, arch, block);
        if (name_is_accumulator(counter->name))
            check_accumulator(pmc, counter);
    }
}
