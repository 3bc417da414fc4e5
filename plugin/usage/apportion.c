#include "plugin/usage/apportion.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One read of one backend. */
struct billing {
    struct ledger *ledger;
    size_t count;
    const struct device_read *reads;
    struct process_list *lists;
    /* The processes among which something is being divided. There is room for all. */
    struct listed_process **sharers;
    size_t sharer_count;
};

static struct account *account_of(const struct ledger *ledger, enum account_kind kind,
                                  const struct listed_process *process) {
    return accounts_find(&ledger->tables[kind], process->accounts[kind]);
}

/* By utilization if every sharer has a figure and their sum is positive, else by memory on the same
 * terms, else equally. */
static void set_shares(const struct billing *billing) {
    double utilization = 0, memory = 0; /* a missing figure makes its sum NaN */
    for (size_t i = 0; i < billing->sharer_count; i++) {
        utilization += billing->sharers[i]->utilization;
        memory += billing->sharers[i]->memory;
    }
    for (size_t i = 0; i < billing->sharer_count; i++) {
        struct listed_process *process = billing->sharers[i];
        if (utilization > 0)
            process->share = process->utilization / utilization;
        else if (memory > 0)
            process->share = process->memory / memory;
        else
            process->share = 1 / (double)billing->sharer_count;
    }
}

static void charge_reserved(struct ledger *ledger, const char *name, const struct device_read *read,
                            uint64_t energy_mj) {
    for (enum account_kind kind = ACCOUNT_USER; kind <= ACCOUNT_JOB; kind++) {
        struct account *account = ledger_open(ledger, kind, name, NULL, read->source.time_ns);
        ledger_charge(ledger, kind, account, AMOUNT_ENERGY_MJ, energy_mj);
    }
}

static bool is_on_meter(const struct device *device, const struct device *owner) {
    return *device->id.meter ? strcmp(device->id.meter, owner->id.key) == 0 : device == owner;
}

/* Gathers the processes on a meter. False unless every device on it has its list. */
static bool gather_sharers(struct billing *billing, const struct device *owner) {
    billing->sharer_count = 0;
    for (size_t i = 0; i < billing->count; i++) {
        const struct process_list *list = &billing->lists[i];
        if (!is_on_meter(billing->reads[i].device, owner))
            continue;
        if (!list->listed && !device_is_vacant(&billing->reads[i]))
            return false;
        for (size_t at = 0; at < list->count; at++)
            billing->sharers[billing->sharer_count++] = &list->at[at];
    }
    return true;
}

static void divide_energy(struct billing *billing, const struct device_read *read) {
    struct ledger *ledger = billing->ledger;
    const struct gain *gain = &read->gain;
    if (!gather_sharers(billing, read->device)) {
        charge_reserved(ledger, NAME_UNKNOWN, read, gain->energy_mj);
        return;
    }
    if (gain->unseen_mj)
        charge_reserved(ledger, NAME_UNKNOWN, read, gain->unseen_mj);
    uint64_t whole_mj = gain->energy_mj - gain->unseen_mj, charged_mj = 0;
    if (!billing->sharer_count)
        charge_reserved(ledger, NAME_IDLE, read, whole_mj);
    set_shares(billing);
    /* The running sum is rounded, not each piece, so that the pieces add up exactly. */
    double shares = 0;
    for (size_t i = 0; i < billing->sharer_count; i++) {
        struct listed_process *process = billing->sharers[i];
        shares += process->share;
        uint64_t due_mj = min_u64((uint64_t)(shares * (double)whole_mj + 0.5), whole_mj);
        if (i + 1 == billing->sharer_count)
            due_mj = whole_mj;
        process->watts = process->share * gain->watts;
        for (enum account_kind kind = ACCOUNT_USER; kind <= ACCOUNT_JOB; kind++)
            ledger_charge(ledger, kind, account_of(ledger, kind, process), AMOUNT_ENERGY_MJ,
                          due_mj - charged_mj);
        charged_mj = due_mj;
    }
}

/* Processes without a figure of their own share what the others leave of the load around them. */
static void estimate_busy(struct billing *billing, const struct sample *device,
                          const struct process_list *list, int32_t part) {
    const struct sample *around = part == NO_PART ? device : &device->parts[part];
    const struct reading *load = &around->readings[SERIES_UTILIZATION];
    if (load->status == STATUS_UNSUPPORTED) /* then a part is taken to be as busy as its device */
        load = &device->readings[SERIES_UTILIZATION];
    double left = NAN;
    if (load->status == STATUS_VALUE && series_in_range(SERIES_UTILIZATION, load->value))
        left = load->value * (part == NO_PART ? 1 : around->share);
    billing->sharer_count = 0;
    for (size_t i = 0; i < list->count; i++) {
        struct listed_process *process = &list->at[i];
        if (process->part != part)
            continue;
        process->busy = process->utilization;
        if (isnan(process->busy))
            billing->sharers[billing->sharer_count++] = process;
        else
            left -= process->busy;
    }
    set_shares(billing);
    for (size_t i = 0; i < billing->sharer_count; i++)
        billing->sharers[i]->busy = left < 0 ? 0 : left * billing->sharers[i]->share;
}

static double least(double a, double b) {
    return a < b ? a : b;
}

/* However many processes an owner has there, it holds a device or a part once, and is busy for no
 * longer than it holds. */
static void charge_time(struct ledger *ledger, enum account_kind kind,
                        const struct listed_process *process, double step_us) {
    struct account *account = account_of(ledger, kind, process);
    if (!account)
        return;
    struct time_charged *charged = &account->time_charged;
    if (charged->device_read != ledger->device_reads)
        *charged = (struct time_charged){.device_read = ledger->device_reads};
    uint32_t part = UINT32_C(1) << (process->part - NO_PART);
    double held = charged->parts & part ? 0 : least(process->room, 1 - charged->held);
    charged->parts |= part;
    charged->held = least(charged->held + held, 1);
    ledger_charge(ledger, kind, account, AMOUNT_HELD_US, (uint64_t)(held * step_us));
    if (isnan(process->busy))
        return;
    double busy = least(process->busy / 100, charged->held - charged->busy);
    charged->busy = least(charged->busy + busy, charged->held);
    ledger_charge(ledger, kind, account, AMOUNT_BUSY_US, (uint64_t)(busy * step_us));
}

static void divide_time(struct billing *billing, const struct device_read *read,
                        const struct process_list *list) {
    for (int32_t part = NO_PART; part < (int32_t)read->sample->part_count; part++)
        estimate_busy(billing, read->sample, list, part);
    billing->ledger->device_reads++;
    for (size_t i = 0; i < list->count; i++)
        for (enum account_kind kind = ACCOUNT_USER; kind <= ACCOUNT_JOB; kind++)
            charge_time(billing->ledger, kind, &list->at[i], (double)read->gain.step_ns / 1000);
}

/* Drops the lists of devices that are gone, and adds those of new ones. False without memory. */
static bool follow_registry(struct process_lists *lists, const struct registry *registry) {
    size_t kept = 0;
    for (size_t i = 0; i < lists->count; i++)
        if (kept < registry->count &&
            lists->at[i].device_serial == registry->devices[kept]->id.serial)
            lists->at[kept++] = lists->at[i];
        else
            processes_free(&lists->at[i]);
    for (lists->count = kept; kept < registry->count; lists->count = ++kept) {
        struct process_list *grown = array_grow(lists->at, kept, sizeof *grown);
        if (!grown)
            return false;
        lists->at = grown;
        grown[kept] = (struct process_list){.device_serial = registry->devices[kept]->id.serial};
    }
    return true;
}

void usage_charge(struct usage *usage, const struct registry *registry,
                  const struct device_read *reads, uint64_t *rejected) {
    struct process_lists *lists = &usage->lists[registry->vendor];
    bool complete = follow_registry(lists, registry);
    size_t processes = 1;
    for (size_t i = 0; i < lists->count; i++) {
        processes_update(&lists->at[i], &reads[i], &usage->ledger, rejected);
        processes += lists->at[i].count;
    }
    struct billing billing = {&usage->ledger, lists->count, reads, lists->at,
                              .sharers = malloc(processes * sizeof(struct listed_process *))};
    complete &= billing.sharers != NULL;
    for (size_t i = 0; i < registry->count; i++)
        if (reads[i].gain.has_energy && complete)
            divide_energy(&billing, &reads[i]);
        else if (reads[i].gain.has_energy)
            charge_reserved(&usage->ledger, NAME_UNKNOWN, &reads[i], reads[i].gain.energy_mj);
    for (size_t i = 0; complete && i < lists->count; i++) {
        if (lists->at[i].listed)
            divide_time(&billing, &reads[i], &lists->at[i]);
        if (reads[i].sent)
            processes_send(&lists->at[i], &reads[i].source);
    }
    free(billing.sharers);
}

/* Only a current list shows that an account is still in use. An old one makes its memory unknown.
 */
static void add_memory(struct ledger *ledger, const struct process_list *list, uint64_t unix_ns) {
    bool current = list->listed && unix_ns <= list->until_ns;
    for (size_t i = 0; i < list->count; i++) {
        double memory = current ? list->at[i].memory : (double)NAN;
        if (current && isnan(memory) && !list->has_memory)
            memory = 0;
        for (enum account_kind kind = ACCOUNT_USER; kind <= ACCOUNT_JOB; kind++)
            ledger_add_memory(account_of(ledger, kind, &list->at[i]), memory,
                              current ? unix_ns : 0);
    }
    /* _unknown gets the energy of a device without a list, and nobody knows its memory. */
    for (enum account_kind kind = ACCOUNT_USER; list->withheld && kind <= ACCOUNT_JOB; kind++)
        ledger_add_memory(accounts_find(&ledger->tables[kind], NAME_UNKNOWN), NAN, 0);
}

/* Anyone may be on a device that has had no chance to give its list since collectd started. */
static bool awaits_first_list(const struct device *device, const struct process_list *list) {
    bool paused = history_gauge(&device->history, SERIES_STATE) == STATE_PAUSED;
    return device->id.selected && !list->at && (!device->history.sent_ns || paused);
}

void usage_send(struct usage *usage, const struct registry registries[VENDOR_COUNT],
                uint64_t unix_ns) {
    if (!ledger_is_due(&usage->ledger, unix_ns))
        return;
    bool memory_known = true;
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        struct process_lists *lists = &usage->lists[id];
        if (vendor_is_add_on(id))
            continue;
        memory_known &= follow_registry(lists, &registries[id]);
        for (size_t i = 0; i < lists->count; i++) {
            memory_known &= !awaits_first_list(registries[id].devices[i], &lists->at[i]);
            add_memory(&usage->ledger, &lists->at[i], unix_ns);
        }
    }
    ledger_send(&usage->ledger, unix_ns, memory_known);
}

struct event_owner usage_owner(const struct usage *usage, enum vendor_id vendor,
                               const struct device *device, uint32_t pid) {
    const struct process_lists *lists = &usage->lists[vendor];
    struct event_owner owner = {"", ""};
    for (size_t i = 0; i < lists->count; i++)
        if (lists->at[i].device_serial == device->id.serial)
            owner = processes_owner(&lists->at[i], pid);
    if (!usage->ledger.config->report_users)
        *owner.user = '\0';
    return owner;
}

void usage_free(struct usage *usage) {
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        follow_registry(&usage->lists[id], &(struct registry){.count = 0});
        free(usage->lists[id].at);
        usage->lists[id].at = NULL;
    }
    ledger_free(&usage->ledger);
}
