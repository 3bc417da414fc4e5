#include "plugin/usage/usage.h"

#include "plugin/usage/apportion.h"
#include "plugin/usage/entries.h"
#include "plugin/usage/times.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Drops the devices that are gone, and adds the new ones. False without memory. */
static bool follow_registry(struct usage *usage, const struct registry *registry) {
    struct backend_usage *all = &usage->backends[registry->vendor];
    size_t kept = 0;
    for (struct device_usage *it = all->at; it && it < all->at + all->count; it++) {
        if (kept < registry->count && it->device_serial == registry->devices[kept]->id.serial) {
            all->at[kept++] = *it;
            continue;
        }
        journal_free_page(usage->journal, &it->page);
        processes_free(&it->processes);
        free(it->uses);
    }
    for (all->count = kept; kept < registry->count; all->count = ++kept) {
        struct device_usage *grown = array_grow(all->at, kept, sizeof *grown);
        if (!grown)
            return false;
        all->at = grown;
        grown[kept] = (struct device_usage){.device_serial = registry->devices[kept]->id.serial,
                                            .page.to_s = usage->journal->floor_s};
    }
    return true;
}

/* Without memory, the series at least still add up. */
static void charge_unknown(struct ledger *ledger, const struct device_read *read) {
    struct ledger_owner unknown = owner_reserved(ledger, NAME_UNKNOWN, &read->source);
    for (enum row_kind kind = 0; kind < CHARGED_KINDS; kind++)
        ledger_charge(ledger, kind, owner_row(&unknown, ledger, kind), AMOUNT_ENERGY_MJ,
                      read->gain.energy_mj);
}

void usage_charge(struct usage *usage, const struct registry *registry, struct device_read *reads,
                  uint64_t *rejected) {
    struct ledger *ledger = &usage->ledger;
    struct backend_usage *all = &usage->backends[registry->vendor];
    bool complete = follow_registry(usage, registry);
    size_t processes = 1;
    for (size_t i = 0; i < all->count; i++)
        if (reads[i].answered)
            uses_note_allocations(&all->at[i], &reads[i], ledger);
    for (size_t i = 0; i < all->count; i++) {
        complete &= uses_update(&all->at[i], &reads[i], ledger, rejected);
        processes += all->at[i].processes.count;
    }
    struct billing billing = {ledger, all->count, reads, all->at,
                              .sharers = malloc(processes * sizeof(struct listed_process *))};
    complete &= billing.sharers != NULL;
    for (size_t i = 0; i < registry->count; i++)
        if (reads[i].gain.has_energy && complete)
            apportion_energy(&billing, i);
        else if (reads[i].gain.has_energy)
            charge_unknown(ledger, &reads[i]);
    for (size_t i = 0; complete && i < all->count; i++) {
        if (all->at[i].processes.listed)
            apportion_load(&billing, i);
        if (reads[i].answered)
            times_charge(&all->at[i], &reads[i], ledger);
        if (reads[i].sent)
            processes_send(&all->at[i].processes, &reads[i].source);
        if (reads[i].sent && *usage->journal->host)
            entries_of_read(usage->journal, ledger, &all->at[i], &reads[i]);
    }
    free(billing.sharers);
}

struct event_owner usage_owner(struct usage *usage, const struct registry *registry, size_t at,
                               uint32_t pid) {
    struct event_owner owner = {"", ""};
    if (follow_registry(usage, registry))
        owner = processes_owner(&usage->backends[registry->vendor].at[at].processes, pid);
    if (!usage->ledger.config->report_users)
        *owner.user = '\0';
    return owner;
}

size_t usage_allocations(struct usage *usage, const struct registry *registry, size_t at,
                         bool with_ended, struct event_owner *owner) {
    size_t jobs = 0;
    *owner = (struct event_owner){"", ""};
    if (!follow_registry(usage, registry))
        return 0;
    const struct device_usage *device = &usage->backends[registry->vendor].at[at];
    for (size_t i = 0; i < device->count; i++) {
        const struct device_use *use = &device->uses[i];
        /* A pod has no share while a batch job has taken the device from it. */
        bool had_it = use->step_share > 0 && (use->allocated || with_ended);
        if (had_it && (!jobs || strcmp(use->owner.names.job, owner->job) != 0)) {
            *owner = use->owner.names;
            jobs++;
        }
    }
    if (jobs > 1 || name_is_reserved(owner->job))
        *owner->job = '\0';
    if (jobs > 1 || name_is_reserved(owner->user) || !usage->ledger.config->report_users)
        *owner->user = '\0';
    return jobs;
}

/* Only a current list shows that a row is in use. An old one makes its memory unknown. */
static void add_memory(struct ledger *ledger, const struct process_list *list, uint64_t unix_ns) {
    bool current = unix_ns <= list->until_ns;
    for (size_t i = 0; i < list->count; i++) {
        double memory = current ? list->at[i].memory : (double)NAN;
        if (current && isnan(memory) && !list->has_memory)
            memory = 0;
        for (enum row_kind kind = 0; kind < CHARGED_KINDS; kind++)
            ledger_add_memory(owner_row(&list->at[i].owner, ledger, kind), memory,
                              current ? unix_ns : 0);
        owner_is_present(&list->at[i].owner, ledger);
    }
    /* _unknown gets the energy of a device without a list, and nobody knows its memory. */
    for (enum row_kind kind = 0; list->withheld && kind < CHARGED_KINDS; kind++)
        ledger_add_memory(rows_find(&ledger->tables[kind], NAME_UNKNOWN), NAN, 0);
}

/* Anyone may be on a device that has had no chance to give its list since collectd started. */
static bool awaits_first_list(const struct device *device, const struct process_list *list) {
    bool paused = history_gauge(&device->history, SERIES_STATE) == STATE_PAUSED;
    return device->id.selected && !device->id.given_away && !list->at &&
           (!device->history.sent_ns || paused);
}

void usage_send(struct usage *usage, const struct registry registries[VENDOR_COUNT],
                uint64_t unix_ns) {
    if (!ledger_is_due(&usage->ledger, unix_ns))
        return;
    bool memory_known = true;
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        if (vendor_is_add_on(id))
            continue;
        memory_known &= follow_registry(usage, &registries[id]);
        for (size_t i = 0; i < usage->backends[id].count; i++) {
            const struct device_usage *device = &usage->backends[id].at[i];
            memory_known &= !awaits_first_list(registries[id].devices[i], &device->processes);
            add_memory(&usage->ledger, &device->processes, unix_ns);
            for (size_t at = 0; at < device->count; at++)
                owner_is_present(&device->uses[at].owner, &usage->ledger);
        }
    }
    ledger_send(&usage->ledger, unix_ns, memory_known);
}

void usage_print_open(const struct usage *usage, bool for_now, struct buffer *out) {
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        for (size_t i = 0; i < usage->backends[id].count; i++)
            journal_print(usage->journal, &usage->backends[id].at[i].page, for_now, out);
}

void usage_close_records(struct usage *usage) {
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        for (size_t i = 0; i < usage->backends[id].count; i++)
            journal_close(usage->journal, &usage->backends[id].at[i].page);
}

void usage_free(struct usage *usage) {
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        follow_registry(usage, &(struct registry){.vendor = id});
        free(usage->backends[id].at);
        usage->backends[id].at = NULL;
    }
    ledger_free(&usage->ledger);
}
