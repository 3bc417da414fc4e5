#include "plugin/usage/processes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ZEROS_FOR_NS (60 * SECOND_NS)
#define NO_GROUP SIZE_MAX

/* The uid keeps a user from getting a reserved name, or another's by being made safe. */
static void name_user(char name[NAME_SIZE], const struct process *process) {
    char text[sizeof process->user + 16];
    name_field(name, "", process->user);
    if (*name && *name != '_' && strcmp(name, process->user) == 0)
        return;
    text_format(text, sizeof text, *name ? "%s_%u" : "%suid%u", process->user, process->uid);
    name_field(name, "", text);
}

static void name_command(char name[NAME_SIZE], const struct process *process, bool by_pid) {
    char text[sizeof process->command + 16];
    name_field(name, "", *process->command ? process->command : "_");
    if (by_pid && text_format(text, sizeof text, "%s-%u", name, process->pid))
        text_copy(name, NAME_SIZE, text);
}

static size_t find_group(struct tenants *tenants, const char *instance, const char *command) {
    uint32_t hash = text_hash(instance) * 31 + text_hash(command);
    size_t count = tenants->group_count;
    for (size_t i = 0; i < count; i++) {
        const struct process_group *group = &tenants->groups[i];
        if (group->hash == hash && strcmp(group->instance, instance) == 0 &&
            strcmp(group->command, command) == 0)
            return i;
    }
    struct process_group *groups = array_grow(tenants->groups, count, sizeof *groups);
    if (!groups)
        return NO_GROUP;
    tenants->groups = groups;
    groups[count] = (struct process_group){.hash = hash};
    text_copy(groups[count].instance, NAME_SIZE, instance);
    text_copy(groups[count].command, NAME_SIZE, command);
    return tenants->group_count++;
}

static size_t group_for(struct tenants *tenants, const struct process *process,
                        struct account *user, const struct source *device, struct ledger *ledger) {
    char instance[NAME_SIZE], command[NAME_SIZE] = NAME_UNKNOWN, text[2 * NAME_SIZE];
    if (ledger->config->processes == PROCESSES_OFF || !user)
        return NO_GROUP;
    text_join(text, sizeof text, device->instance, '-', user->name);
    name_field(instance, "", text);
    if (process->identified) {
        name_command(command, process, ledger->config->processes == PROCESSES_BY_PID);
        text_join(text, sizeof text, instance, '/', command);
        if (!ledger_open(ledger, ACCOUNT_PROCESS, text, user, device->time_ns))
            text_copy(command, sizeof command, NAME_OTHER);
    }
    return find_group(tenants, instance, command);
}

static void open_accounts(struct tenant *tenant, const struct process *process,
                          const struct source *device, struct ledger *ledger) {
    char user[NAME_SIZE] = NAME_UNKNOWN, job[NAME_SIZE] = NAME_UNKNOWN;
    if (process->identified) {
        name_user(user, process);
        name_field(job, "", *process->job ? process->job : NAME_NONE);
    }
    tenant->user = ledger_open(ledger, ACCOUNT_USER, user, NULL, device->time_ns);
    tenant->job = ledger_open(ledger, ACCOUNT_JOB, job, tenant->user, device->time_ns);
    if (tenant->user)
        ledger_add_info(tenant->job, "info-user-", tenant->user->name);
    ledger_add_info(tenant->job, "info-device-", device->instance);
}

static double checked(double figure, double max, uint64_t *rejected) {
    bool impossible = figure < 0 || figure > max;
    *rejected += impossible;
    return impossible ? (double)NAN : figure;
}

static int by_pid(const void *a, const void *b) {
    uint32_t first = ((const struct tenant *)a)->pid, second = ((const struct tenant *)b)->pid;
    return (first > second) - (first < second);
}

bool tenants_list(struct tenants *tenants, const struct sample *sample, const struct source *device,
                  struct ledger *ledger, uint64_t *rejected) {
    struct tenant *all = realloc(tenants->at, (sample->process_count + 1) * sizeof *all);
    if (!all)
        return false;
    const struct reading *size = &sample->readings[SERIES_MEMORY_TOTAL];
    bool size_known =
        size->status == STATUS_VALUE && series_in_range(SERIES_MEMORY_TOTAL, size->value);
    double max_bytes = size_known ? size->value : device_series[SERIES_MEMORY_USED].max;
    tenants->at = all;
    tenants->count = sample->process_count;
    tenants->sized = size->status != STATUS_UNSUPPORTED;
    for (size_t i = 0; i < sample->process_count; i++) {
        const struct process *process = &sample->processes[i];
        double room = process->part == NO_PART ? 1 : sample->parts[process->part].share;
        all[i] = (struct tenant){.claim = {checked(process->utilization, 100, rejected) * room,
                                           checked(process->memory, max_bytes, rejected), 0},
                                 .pid = process->identified ? process->pid : 0,
                                 .part = process->part,
                                 .room = room,
                                 .watts = NAN};
        open_accounts(&all[i], process, device, ledger);
        all[i].group = group_for(tenants, process, all[i].user, device, ledger);
    }
    qsort(all, tenants->count, sizeof *all, by_pid);
    return true;
}

/* Sorted by PID, so a process that is in several parts comes in one run. A missing figure makes its
 * sum NaN. */
static void sum_groups(struct tenants *tenants, uint64_t time_ns) {
    for (const struct tenant *tenant = tenants->at; tenant < tenants->at + tenants->count;
         tenant++) {
        if (tenant->group == NO_GROUP)
            continue;
        struct process_group *group = &tenants->groups[tenant->group];
        double *values = group->values;
        if (group->seen_ns != time_ns) {
            memset(values, 0, sizeof group->values);
            values[PROCESS_PID] = NAN;
            group->seen_ns = time_ns;
            group->most_memory = 0;
            group->last_pid = 0;
        }
        values[PROCESS_MEMORY] += tenant->claim.memory;
        values[PROCESS_UTILIZATION] += tenant->claim.utilization;
        values[PROCESS_POWER] += tenant->watts;
        values[PROCESS_NUMBER] += !tenant->pid || tenant->pid != group->last_pid;
        group->last_pid = tenant->pid;
        double memory = isnan(tenant->claim.memory) ? 0 : tenant->claim.memory;
        if (tenant->pid && memory >= group->most_memory) {
            values[PROCESS_PID] = tenant->pid;
            group->most_memory = memory;
        }
        if (values[PROCESS_UTILIZATION] > 100)
            values[PROCESS_UTILIZATION] = 100;
    }
}

/* False once there is nothing more to say of it. */
static bool send_group(struct process_group *group, bool listed, const struct source *device) {
    struct source source = {PLUGIN_PROCESS, group->instance, device->time_ns, device->interval_ns};
    bool running = listed && group->seen_ns == device->time_ns;
    if (listed && !running && device->time_ns - group->seen_ns > ZEROS_FOR_NS + device->interval_ns)
        return false;
    for (enum process_series_id id = 0; id < PROCESS_SERIES_COUNT; id++) {
        bool falls_to_zero =
            listed && id != PROCESS_UTILIZATION && id != PROCESS_PID && group->open[id];
        double value = running ? group->values[id] : falls_to_zero ? 0 : (double)NAN;
        char instance[NAME_SIZE];
        name_field(instance, process_series[id].instance, group->command);
        if (!isnan(value) || group->open[id])
            output_gauge(&source, process_series[id].type, instance, value);
        group->open[id] = !isnan(value);
    }
    return listed;
}

void tenants_send(struct tenants *tenants, const struct source *device) {
    size_t kept = 0;
    if (tenants->listed)
        sum_groups(tenants, device->time_ns);
    for (size_t i = 0; i < tenants->group_count; i++)
        if (send_group(&tenants->groups[i], tenants->listed, device))
            tenants->groups[kept++] = tenants->groups[i];
    tenants->group_count = kept;
}

void tenants_free(struct tenants *tenants) {
    free(tenants->at);
    free(tenants->groups);
    *tenants = (struct tenants){0};
}
