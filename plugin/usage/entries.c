#include "plugin/usage/entries.h"

#include <math.h>

/* A device on which anyone works is idle for nobody. */
static uint64_t idle_since_s(const struct device_use *use, const struct device_read *read) {
    uint64_t since_s = read->idle_since_s[use->part - NO_PART];
    if (!since_s || !(use->holds || use->allocated))
        return 0;
    return max_u64(since_s, max_u64(use->arrived_s, use->allocated_s));
}

static void enter_use(struct journal *journal, struct ledger *ledger, struct page *page,
                      const struct device_use *use, const struct device_read *read) {
    const struct event_owner *owner = &use->owner.names;
    const struct run *run = runs_find(&ledger->runs, owner->job);
    uint64_t now_s = read_time_s(read, 0), from_s = read_time_s(read, use->span_ns);
    if (use->allocated && use->allocated_s < from_s)
        from_s = max_u64(use->allocated_s, read_time_s(read, read->gain.span_ns));
    bool flood = !name_is_reserved(owner->user) &&
                 allowances_spend(&ledger->records, owner->user, 0, now_s) > RECORDS_A_DAY;
    struct record record = {JOURNAL_USE,
                            .lasts_the_hour = flood,
                            .from_s = from_s,
                            .to_s = now_s,
                            .idle_since_s = idle_since_s(use, read),
                            .figures = use->figures};
    figures_add(&record.figures, FIGURE_ALLOCATED_US, 0);
    figures_add(&record.figures, FIGURE_HELD_US, 0);
    if (use->holds && !isnan(use->memory))
        figures_add(&record.figures, FIGURE_PEAK_MEMORY, (uint64_t)use->memory);
    line_text(&record.names, KEY_device, read->device->id.name);
    if (use->part != NO_PART)
        line_text(&record.names, KEY_part, read->sample->parts[use->part].part);
    line_text(&record.names, KEY_user, ledger->config->report_users ? owner->user : "");
    line_text(&record.names, KEY_job, flood ? NAME_OTHER : owner->job);
    if (run && !flood) {
        line_number(&record.names, KEY_run, run->first_s);
        buffer_add(&record.details, buffer_text(&run->details));
    }
    allowances_spend(&ledger->records, owner->user, journal_add(journal, page, &record), now_s);
    record_free(&record);
}

void entries_of_read(struct journal *journal, struct ledger *ledger, struct device_usage *usage,
                     const struct device_read *read) {
    struct page *page = &usage->page;
    for (size_t i = 0; read->answered && i < usage->count; i++)
        enter_use(journal, ledger, page, &usage->uses[i], read);
    page->present.length = 0;
    processes_print(&usage->processes, ledger->config, journal->host, &read->source,
                    &page->present);
    journal_turn(journal, page, read_time_s(read, 0));
}
