#include "plugin/usage/entries.h"

#include <math.h>
#include <string.h>

/* Of one type and severity, for one user or else one device. The rest are summed by the hour. */
#define EVENTS_A_DAY 1000

static void free_texts(struct record *record) {
    buffer_free(&record->names);
    buffer_free(&record->details);
}

struct event_owner entries_owner(const struct ledger *ledger, const struct tenancy *tenancy,
                                 const struct event *event) {
    struct event_owner owner = {"", ""};
    if (!event->backlog)
        owner = processes_owner(&tenancy->processes, event->pid);
    if (!ledger->config->report_users)
        *owner.user = '\0';
    return owner;
}

void entries_of_event(struct journal *journal, struct ledger *ledger, struct tenancy *tenancy,
                      const char *device, const struct event *event, uint64_t time_s) {
    struct event_owner owner = entries_owner(ledger, tenancy, event);
    struct record record = {RECORD_EVENT, .lasts_the_hour = true, .from_s = time_s, .to_s = time_s};
    char who[2 * NAME_SIZE];
    text_format(who, sizeof who, "%s %u %u", *owner.user ? owner.user : device, event->type,
                event->severity);
    uint64_t today_s = max_u64(time_s, ledger->sent_ns / SECOND_NS);
    bool flood = runs_spend(&ledger->runs, who, 1, today_s) > EVENTS_A_DAY;
    line_text(&record.names, "device", device);
    line_text(&record.names, "type", event_type_names[event->type]);
    line_number(&record.names, "code", event->code);
    line_text(&record.names, "severity", severity_names[event->severity]);
    line_text(&record.names, "job", flood ? "" : owner.job);
    line_text(&record.names, "user", owner.user);
    if (event->pid && !flood && ledger->config->processes != PROCESSES_OFF)
        line_number(&record.details, "pid", event->pid);
    line_text(&record.details, "text", event->text);
    if (flood) {
        figures_add(&record.figures, FIGURE_EVENTS, 1);
        journal_add(journal, &tenancy->page, &record);
    } else
        journal_write(journal, &record);
    free_texts(&record);
}

static void enter_state(struct journal *journal, struct ledger *ledger, struct tenancy *tenancy,
                        const struct device_read *read) {
    struct device *device = read->device;
    struct buffer *out = &tenancy->page.present;
    if (read->state == STATE_UNKNOWN)
        return;
    if (read->state != device->journal_state &&
        (read->state >= STATE_WARNING || device->journal_state >= STATE_WARNING)) {
        struct event event = {
            .type = EVENT_STATE, .code = read->state, .severity = severity_of_state(read->state)};
        text_copy(event.text, REASON_SIZE, *read->reason ? read->reason : state_names[read->state]);
        entries_of_event(journal, ledger, tenancy, device->id.name, &event, read_time_s(read, 0));
    }
    device->journal_state = read->state;
    line_start(out, "state", journal->host);
    line_number(out, "time", read_time_s(read, 0));
    line_number(out, "interval", (read->source.interval_ns + SECOND_NS - 1) / SECOND_NS);
    line_text(out, "device", device->id.name);
    line_number(out, "state", read->state);
    line_text(out, "reason", read->reason);
    buffer_add(out, LINE_END);
}

static void enter_tenant(struct journal *journal, struct ledger *ledger, struct page *page,
                         const struct tenant *tenant, const struct device_read *read) {
    const struct event_owner *owner = &tenant->party.owner;
    const struct run *run = runs_find(&ledger->runs, owner->job);
    uint64_t now_s = read_time_s(read, 0), from_s = read_time_s(read, tenant->span_ns);
    if (tenant->allocated && tenant->allocated_s < from_s)
        from_s = max_u64(tenant->allocated_s, read_time_s(read, read->gain.span_ns));
    bool flood = !name_is_reserved(owner->user) &&
                 runs_spend(&ledger->runs, owner->user, 0, now_s) > RECORDS_A_DAY;
    struct record record = {RECORD_USE,
                            .lasts_the_hour = flood,
                            .from_s = from_s,
                            .to_s = now_s,
                            .idle_since_s = tenant->idle_since_s,
                            .figures = tenant->figures};
    figures_add(&record.figures, FIGURE_ALLOCATED_US, 0);
    figures_add(&record.figures, FIGURE_HELD_US, 0);
    if (tenant->holds && !isnan(tenant->memory))
        figures_add(&record.figures, FIGURE_PEAK_MEMORY, (uint64_t)tenant->memory);
    line_text(&record.names, "device", read->device->id.name);
    if (tenant->part != NO_PART)
        line_text(&record.names, "part", read->sample->parts[tenant->part].part);
    line_text(&record.names, "user", ledger->config->report_users ? owner->user : "");
    line_text(&record.names, "job", flood ? NAME_OTHER : owner->job);
    if (run && !flood) {
        line_number(&record.names, "run", run->first_s);
        buffer_add(&record.details, run->details.length ? run->details.bytes : "");
    }
    runs_spend(&ledger->runs, owner->user, journal_add(journal, page, &record), now_s);
    free_texts(&record);
}

static void enter_device(struct journal *journal, struct tenancy *tenancy,
                         const struct device_read *read) {
    uint64_t span_ns = read->gain.span_ns;
    struct record record = {RECORD_DEVICE, .from_s = read_time_s(read, span_ns),
                            .to_s = read_time_s(read, 0), .figures = tenancy->figures};
    const struct figures *used = &tenancy->figures;
    /* Through a gap it was seen for as long as it is known to have been held or allocated. */
    uint64_t known_us = max_u64(used->at[FIGURE_HELD_US], used->at[FIGURE_ALLOCATED_US]);
    figures_add(&record.figures, FIGURE_SEEN_US, max_u64(read->gain.step_ns / 1000, known_us));
    figures_add(&record.figures, FIGURE_ALLOCATED_US, 0);
    figures_add(&record.figures, FIGURE_HELD_US, 0);
    if (!tenancy->processes.withheld && !used->at[FIGURE_HELD_US])
        figures_add(&record.figures, FIGURE_BUSY_US, 0);
    line_text(&record.names, "device", read->device->id.name);
    line_text(&record.details, "uuid", read->sample->info[INFO_UUID]);
    journal_add(journal, &tenancy->page, &record);
    free_texts(&record);
}

void entries_of_read(struct journal *journal, struct ledger *ledger, struct tenancy *tenancy,
                     const struct device_read *read) {
    struct page *page = &tenancy->page;
    for (size_t i = 0; read->answered && i < tenancy->count; i++)
        enter_tenant(journal, ledger, page, &tenancy->tenants[i], read);
    if (read->answered)
        enter_device(journal, tenancy, read);
    page->present.length = 0;
    enter_state(journal, ledger, tenancy, read);
    processes_print(&tenancy->processes, ledger->config, journal->host, &read->source,
                    &page->present);
    journal_turn(journal, page, read_time_s(read, 0));
}
