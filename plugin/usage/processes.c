#include "plugin/usage/processes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ZEROS_FOR_NS (60 * SECOND_NS)
#define NO_GROUP SIZE_MAX

static void name_command(char name[NAME_SIZE], const struct process *process, bool by_pid) {
    char text[sizeof process->command + 16];
    name_field(name, "", *process->command ? process->command : "_");
    if (by_pid && text_format(text, sizeof text, "%s-%u", name, process->pid))
        text_copy(name, NAME_SIZE, text);
}

static size_t find_group(struct process_list *list, const char *instance, const char *command) {
    uint32_t hash = text_hash(instance) * 31 + text_hash(command);
    size_t count = list->group_count;
    for (size_t i = 0; i < count; i++) {
        const struct process_group *group = &list->groups[i];
        if (group->hash == hash && strcmp(group->instance, instance) == 0 &&
            strcmp(group->command, command) == 0)
            return i;
    }
    struct process_group *groups = array_grow(list->groups, count, sizeof *groups);
    if (!groups)
        return NO_GROUP;
    list->groups = groups;
    groups[count] = (struct process_group){.hash = hash};
    text_copy(groups[count].instance, NAME_SIZE, instance);
    text_copy(groups[count].command, NAME_SIZE, command);
    return list->group_count++;
}

static size_t group_for(struct process_list *list, const struct process *process,
                        struct ledger_row *user, const struct source *device,
                        struct ledger *ledger) {
    char instance[NAME_SIZE], command[NAME_SIZE] = NAME_UNKNOWN, text[2 * NAME_SIZE];
    if (ledger->config->processes == PROCESSES_OFF || !user)
        return NO_GROUP;
    text_join(text, sizeof text, device->instance, '-', user->name);
    name_field(instance, "", text);
    if (process->identified) {
        name_command(command, process, ledger->config->processes == PROCESSES_BY_PID);
        text_join(text, sizeof text, instance, '/', command);
        if (!ledger_open(ledger, ROW_PROCESS, text, user, device->time_ns))
            text_copy(command, sizeof command, NAME_OTHER);
    }
    return find_group(list, instance, command);
}

static double checked(double figure, double max, uint64_t *rejected) {
    bool impossible = figure < 0 || figure > max;
    *rejected += impossible;
    return impossible ? (double)NAN : figure;
}

static int by_pid(const void *a, const void *b) {
    uint32_t first = ((const struct listed_process *)a)->pid,
             second = ((const struct listed_process *)b)->pid;
    return (first > second) - (first < second);
}

/* False without memory. */
static bool take_list(struct process_list *list, const struct device_read *read,
                      struct ledger *ledger, uint64_t *rejected) {
    const struct sample *sample = read->sample;
    const struct source *device = &read->source;
    struct listed_process *all = realloc(list->at, (sample->process_count + 1) * sizeof *all);
    if (!all)
        return false;
    const struct reading *size = &sample->readings[SERIES_MEMORY_TOTAL];
    bool size_known =
        size->status == STATUS_VALUE && series_in_range(SERIES_MEMORY_TOTAL, size->value);
    double max_bytes =
        size_known && !sample->shares_memory ? size->value : device_series[SERIES_MEMORY_USED].max;
    list->at = all;
    list->count = sample->process_count;
    list->has_memory = size->status != STATUS_UNSUPPORTED;
    for (size_t i = 0; i < sample->process_count; i++) {
        const struct process *process = &sample->processes[i];
        double room = process->part == NO_PART ? 1 : sample->parts[process->part].share;
        all[i] = (struct listed_process){.utilization =
                                             checked(process->utilization, 100, rejected) * room,
                                         .memory = checked(process->memory, max_bytes, rejected),
                                         .pid = process->identified ? process->pid : 0,
                                         .part = process->part,
                                         .room = room,
                                         .watts = NAN};
        all[i].owner =
            owner_of_process(ledger, process, device, read_time_s(read, read->gain.step_ns));
        text_copy(all[i].command, sizeof all[i].command, process->command);
        struct ledger_row *user = owner_row(&all[i].owner, ledger, ROW_USER);
        all[i].group = group_for(list, process, user, device, ledger);
    }
    qsort(all, list->count, sizeof *all, by_pid);
    return true;
}

bool device_is_vacant(const struct device_read *read) {
    return read->device->id.lost_since_s || read->device->id.given_away ||
           (read->sample && read->sample->state == STATE_ASLEEP);
}

void processes_update(struct process_list *list, const struct device_read *read,
                      struct ledger *ledger, uint64_t *rejected) {
    list->listed = read->answered &&
                   read->sample->readings[SERIES_PROCESSES].status == STATUS_VALUE &&
                   take_list(list, read, ledger, rejected);
    if (!list->listed && device_is_vacant(read))
        list->count = 0;
    /* A read that says nothing of the device, as when the answer is late, changes nothing. */
    if (!read->sent && read->device->id.selected)
        return;
    list->withheld = read->answered && !list->listed && read->sample->state != STATE_ASLEEP;
    list->until_ns = list->listed ? read->source.time_ns + 3 * read->source.interval_ns : 0;
}

struct event_owner processes_owner(const struct process_list *list, uint32_t pid) {
    const struct event_owner *found = NULL, nobody = {"", ""};
    for (size_t i = 0; i < list->count; i++) {
        const struct event_owner *owner = &list->at[i].owner.names;
        if (pid && list->at[i].pid != pid)
            continue;
        if (found && (strcmp(found->user, owner->user) != 0 || strcmp(found->job, owner->job) != 0))
            return nobody;
        found = owner;
    }
    struct event_owner owner = found && !name_is_reserved(found->user) ? *found : nobody;
    if (name_is_reserved(owner.job))
        *owner.job = '\0';
    return owner;
}

/* Sorted by PID, so a process that is in several parts comes in one run. A missing figure makes its
 * sum NaN. */
static void sum_groups(struct process_list *list, uint64_t time_ns) {
    for (const struct listed_process *entry = list->at; entry < list->at + list->count; entry++) {
        if (entry->group == NO_GROUP)
            continue;
        struct process_group *group = &list->groups[entry->group];
        double *values = group->values;
        if (group->seen_ns != time_ns) {
            memset(values, 0, sizeof group->values);
            values[PROCESS_PID] = NAN;
            group->seen_ns = time_ns;
            group->most_memory = 0;
            group->last_pid = 0;
        }
        values[PROCESS_MEMORY] += entry->memory;
        values[PROCESS_UTILIZATION] += entry->utilization;
        values[PROCESS_POWER] += entry->watts;
        values[PROCESS_NUMBER] += !entry->pid || entry->pid != group->last_pid;
        group->last_pid = entry->pid;
        double memory = isnan(entry->memory) ? 0 : entry->memory;
        if (entry->pid && memory >= group->most_memory) {
            values[PROCESS_PID] = entry->pid;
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
        double value = falls_to_zero ? 0 : (double)NAN;
        if (running)
            value = group->values[id];
        char instance[NAME_SIZE];
        name_field(instance, process_series[id].instance, group->command);
        if (!isnan(value) || group->open[id])
            output_gauge(&source, process_series[id].type, instance, value);
        group->open[id] = !isnan(value);
    }
    return listed;
}

void processes_send(struct process_list *list, const struct source *device) {
    size_t kept = 0;
    if (list->listed)
        sum_groups(list, device->time_ns);
    for (size_t i = 0; i < list->group_count; i++)
        if (send_group(&list->groups[i], list->listed, device))
            list->groups[kept++] = list->groups[i];
    list->group_count = kept;
}

static int by_names(const void *a, const void *b) {
    const struct listed_process *first = *(const struct listed_process *const *)a,
                                *second = *(const struct listed_process *const *)b;
    int order = strcmp(first->owner.names.user, second->owner.names.user);
    if (!order)
        order = strcmp(first->owner.names.job, second->owner.names.job);
    return order ? order : strcmp(first->command, second->command);
}

static int by_names_and_pid(const void *a, const void *b) {
    int order = by_names(a, b);
    return order ? order : by_pid(*(const void *const *)a, *(const void *const *)b);
}

/* Prints one line for as many as belong together, and gives their number. */
static size_t print_alike(const struct listed_process **sorted, size_t count,
                          const struct config *config, struct buffer *out) {
    int (*compare)(const void *, const void *) =
        config->processes == PROCESSES_BY_PID ? by_names_and_pid : by_names;
    const struct listed_process *largest = *sorted;
    size_t taken = 0, processes = 0;
    double memory = 0;
    for (; taken < count && compare(sorted, sorted + taken) == 0; taken++) {
        processes += !taken || !sorted[taken]->pid || sorted[taken]->pid != sorted[taken - 1]->pid;
        memory += sorted[taken]->memory;
        if (sorted[taken]->memory > largest->memory)
            largest = sorted[taken];
    }
    if (largest->pid)
        line_number(out, KEY_pid, largest->pid);
    line_text(out, KEY_user, config->report_users ? largest->owner.names.user : "");
    line_text(out, KEY_job, largest->owner.names.job);
    line_text(out, KEY_command, largest->pid ? largest->command : NAME_UNKNOWN);
    line_number(out, KEY_count, processes);
    if (!isnan(memory))
        line_number(out, KEY_memory, (uint64_t)memory);
    return taken;
}

void processes_print(const struct process_list *list, const struct config *config,
                     const struct journal *journal, const struct source *device,
                     struct buffer *out) {
    if (!list->listed || !list->count || config->processes == PROCESSES_OFF)
        return;
    const struct listed_process **sorted = calloc(list->count, sizeof(struct listed_process *));
    if (!sorted)
        return;
    for (size_t i = 0; i < list->count; i++)
        sorted[i] = &list->at[i];
    qsort(sorted, list->count, sizeof(struct listed_process *), by_names_and_pid);
    for (size_t i = 0; i < list->count;) {
        journal_start_line(journal, JOURNAL_PROCESS, device->time_ns / SECOND_NS, out);
        line_text(out, KEY_device, device->instance);
        i += print_alike(sorted + i, list->count - i, config, out);
        buffer_add(out, LINE_END);
    }
    free(sorted);
}

void processes_free(struct process_list *list) {
    free(list->at);
    free(list->groups);
    *list = (struct process_list){0};
}
