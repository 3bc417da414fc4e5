#include "plugin/usage/apportion.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct billing {
    struct registry *registry;
    struct ledger *ledger;
    struct claim **claims; /* room for every tenant of the backend */
};

static struct tenant *tenant_of(struct claim *claim) {
    return (struct tenant *)claim;
}

static void charge_reserved(struct ledger *ledger, const char *name, const struct device *device,
                            uint64_t energy_mj) {
    for (enum account_kind kind = ACCOUNT_USER; kind <= ACCOUNT_JOB; kind++) {
        struct account *account = ledger_open(ledger, kind, name, NULL, device->source.time_ns);
        ledger_charge(ledger, kind, account, AMOUNT_ENERGY_MJ, energy_mj);
    }
}

static bool is_on_meter(const struct device *device, const struct device *owner) {
    return *device->meter ? strcmp(device->meter, owner->key) == 0 : device == owner;
}

static bool is_vacant(const struct device *device) {
    return device->lost_since_s || (device->sample && device->sample->state == STATE_ASLEEP);
}

/* The claims on a meter. False unless every device on it has its list. */
static bool gather(const struct billing *billing, const struct device *owner, size_t *count) {
    *count = 0;
    for (size_t i = 0; i < billing->registry->count; i++) {
        struct device *device = billing->registry->devices[i];
        if (!is_on_meter(device, owner))
            continue;
        if (!device->tenants.listed && !is_vacant(device))
            return false;
        for (size_t at = 0; at < device->tenants.count; at++)
            billing->claims[(*count)++] = &device->tenants.at[at].claim;
    }
    return true;
}

static void divide_meter(const struct billing *billing, const struct device *owner) {
    const struct gain *gain = &owner->gain;
    size_t count;
    if (!gather(billing, owner, &count)) {
        charge_reserved(billing->ledger, NAME_UNKNOWN, owner, gain->energy_mj);
        return;
    }
    if (gain->unseen_mj)
        charge_reserved(billing->ledger, NAME_UNKNOWN, owner, gain->unseen_mj);
    struct dealer dealer = {.amount = gain->energy_mj - gain->unseen_mj};
    if (!count)
        charge_reserved(billing->ledger, NAME_IDLE, owner, dealer.amount);
    share_out(billing->claims, count);
    for (size_t i = 0; i < count; i++) {
        struct tenant *tenant = tenant_of(billing->claims[i]);
        uint64_t energy_mj = share_deal(&dealer, tenant->claim.share, i + 1 == count);
        tenant->watts = tenant->claim.share * gain->watts;
        ledger_charge(billing->ledger, ACCOUNT_USER, tenant->user, AMOUNT_ENERGY_MJ, energy_mj);
        ledger_charge(billing->ledger, ACCOUNT_JOB, tenant->job, AMOUNT_ENERGY_MJ, energy_mj);
    }
}

/* Processes without a figure of their own share what the others leave of the load around them. */
static void estimate_busy(const struct billing *billing, struct device *device, int32_t part) {
    const struct sample *around = part == NO_PART ? device->sample : &device->sample->parts[part];
    const struct reading *load = &around->readings[SERIES_UTILIZATION];
    bool known = load->status == STATUS_VALUE && series_in_range(SERIES_UTILIZATION, load->value);
    double left = known ? load->value * (part == NO_PART ? 1 : around->share) : (double)NAN;
    size_t count = 0;
    for (size_t i = 0; i < device->tenants.count; i++) {
        struct tenant *tenant = &device->tenants.at[i];
        if (tenant->part != part)
            continue;
        tenant->busy = tenant->claim.utilization;
        if (isnan(tenant->busy))
            billing->claims[count++] = &tenant->claim;
        else
            left -= tenant->busy;
    }
    share_out(billing->claims, count);
    for (size_t i = 0; i < count; i++)
        tenant_of(billing->claims[i])->busy = left < 0 ? 0 : left * billing->claims[i]->share;
}

static double least(double a, double b) {
    return a < b ? a : b;
}

/* However many processes an owner has there, it holds a device or a part once, and is busy for no
 * longer than it holds. */
static void charge_time(struct ledger *ledger, enum account_kind kind, struct account *account,
                        const struct tenant *tenant, double step_us) {
    if (!account)
        return;
    struct visit *visit = &account->visit;
    if (visit->number != ledger->visits)
        *visit = (struct visit){.number = ledger->visits};
    uint32_t part = UINT32_C(1) << (tenant->part - NO_PART);
    double held = visit->parts & part ? 0 : least(tenant->room, 1 - visit->held);
    visit->parts |= part;
    visit->held = least(visit->held + held, 1);
    ledger_charge(ledger, kind, account, AMOUNT_HELD_US, (uint64_t)(held * step_us));
    if (isnan(tenant->busy))
        return;
    double busy = least(tenant->busy / 100, visit->held - visit->busy);
    visit->busy = least(visit->busy + busy, visit->held);
    ledger_charge(ledger, kind, account, AMOUNT_BUSY_US, (uint64_t)(busy * step_us));
}

static void divide_time(const struct billing *billing, struct device *device) {
    double step_us = (double)device->gain.step_ns / 1000;
    for (int32_t part = NO_PART; part < (int32_t)device->sample->part_count; part++)
        estimate_busy(billing, device, part);
    billing->ledger->visits++;
    for (size_t i = 0; i < device->tenants.count; i++) {
        const struct tenant *tenant = &device->tenants.at[i];
        charge_time(billing->ledger, ACCOUNT_USER, tenant->user, tenant, step_us);
        charge_time(billing->ledger, ACCOUNT_JOB, tenant->job, tenant, step_us);
    }
}

static void list_tenants(struct device *device, struct ledger *ledger, uint64_t *rejected) {
    struct tenants *tenants = &device->tenants;
    tenants->listed = device->turn == TURN_ANSWERED &&
                      device->sample->readings[SERIES_PROCESSES].status == STATUS_VALUE &&
                      tenants_list(tenants, device->sample, &device->source, ledger, rejected);
    if (tenants->listed)
        tenants->until_ns = device->source.time_ns + 3 * device->source.interval_ns;
    else if (is_vacant(device))
        tenants->count = 0;
}

void usage_round(struct registry *registry, struct ledger *ledger, uint64_t *rejected) {
    size_t count = 1;
    for (size_t i = 0; i < registry->count; i++) {
        list_tenants(registry->devices[i], ledger, rejected);
        count += registry->devices[i]->tenants.count;
    }
    struct billing billing = {registry, ledger, malloc(count * sizeof(struct claim *))};
    for (size_t i = 0; !billing.claims && i < registry->count; i++)
        registry->devices[i]->tenants.listed = false;

    for (size_t i = 0; i < registry->count; i++)
        if (registry->devices[i]->gain.has_energy)
            divide_meter(&billing, registry->devices[i]);
    for (size_t i = 0; i < registry->count; i++) {
        struct device *device = registry->devices[i];
        if (device->tenants.listed)
            divide_time(&billing, device);
        if (device->turn != TURN_NONE)
            tenants_send(&device->tenants, &device->source);
    }
    free(billing.claims);
}

/* Anyone may be on a device that has had no chance to give its list since collectd started. */
static bool is_unheard(const struct device *device) {
    bool paused = history_gauge(&device->history, SERIES_STATE) == STATE_PAUSED;
    return device->selected && !device->tenants.at && (!device->sent_ns || paused);
}

void usage_send(const struct registry registries[VENDOR_COUNT], struct ledger *ledger,
                uint64_t unix_ns) {
    if (!ledger_is_due(ledger, unix_ns))
        return;
    bool unheard = false, unlisted = false;
    for (enum vendor_id id = 0; id < MAIN_VENDORS; id++)
        for (size_t i = 0; i < registries[id].count; i++) {
            const struct device *device = registries[id].devices[i];
            const struct tenants *tenants = &device->tenants;
            unheard |= is_unheard(device);
            unlisted |= device->turn == TURN_ANSWERED && !tenants->listed &&
                        history_gauge(&device->history, SERIES_STATE) != STATE_ASLEEP;
            bool current = tenants->listed && unix_ns <= tenants->until_ns;
            for (size_t at = 0; at < tenants->count; at++) {
                const struct tenant *tenant = &tenants->at[at];
                double memory = current ? tenant->claim.memory : (double)NAN;
                if (current && isnan(memory) && !tenants->sized)
                    memory = 0;
                ledger_present(tenant->user, memory, unix_ns);
                ledger_present(tenant->job, memory, unix_ns);
            }
        }
    /* _unknown gets such a device's energy, and nobody knows its memory. */
    for (enum account_kind kind = ACCOUNT_USER; unlisted && kind <= ACCOUNT_JOB; kind++)
        ledger_present(accounts_find(&ledger->tables[kind], NAME_UNKNOWN), NAN, unix_ns);
    ledger_send(ledger, unix_ns, !unheard);
}
