#include "plugin/usage/entries.h"

#include "plugin/usage/logins.h"

#include <math.h>

/* A device on which anyone works is idle for nobody. */
static uint64_t idle_since_s(const struct device_use *use, const struct device_read *read) {
    uint64_t since_s = read->idle_since_s[use->part - NO_PART];
    if (!since_s || !(use->holds || use->allocated))
        return 0;
    return max_u64(since_s, max_u64(use->arrived_s, use->allocated_s));
}

/* Past the user's allowance, only the account is told apart. */
static void name_use(struct record *record, struct ledger *ledger, const struct ledger_owner *owner,
                     bool flood) {
    const struct run *run = owner->run;
    if (run && flood)
        run = *run->account ? runs_open_other(&ledger->runs, run->account, record->from_s) : NULL;
    bool shows_user = ledger->config->report_users;
    line_text(&record->names, KEY_user, shows_user ? owner->names.user : "");
    line_text(&record->names, KEY_job, flood ? NAME_OTHER : owner->names.job);
    if (run)
        line_number(&record->names, KEY_run, run->first_s);
    if (shows_user && owner->has_uid)
        line_number(&record->details, KEY_uid, owner->uid);
    if (!run)
        return;
    char account[TRUE_NAME_SIZE];
    account_name(account, run->account);
    line_text(&record->details, KEY_account, account);
    buffer_add(&record->details, buffer_text(&run->details));
}

static void date_use(struct record *record, const struct device_use *use,
                     const struct device_read *read) {
    record->from_s = read_time_s(read, use->span_ns);
    record->to_s = read_time_s(read, 0);
    if (!use->to_ms)
        return;
    uint64_t allocated_s = min_u64(use->from_ms / 1000, record->to_s);
    if (!use->holds || allocated_s < record->from_s)
        record->from_s = allocated_s;
    if (!use->holds && !use->allocated)
        record->to_s = min_u64(use->to_ms / 1000, record->to_s);
}

static void enter_use(struct journal *journal, struct ledger *ledger, struct page *page,
                      const struct device_use *use, const struct device_read *read) {
    const char *user = use->owner.names.user;
    uint64_t now_s = read_time_s(read, 0);
    bool flood = !name_is_reserved(user) &&
                 allowances_spend(&ledger->records, user, 0, now_s) > RECORDS_A_DAY;
    struct record record = {JOURNAL_USE, .lasts_the_hour = flood,
                            .idle_since_s = idle_since_s(use, read), .figures = use->figures};
    date_use(&record, use, read);
    figures_add(&record.figures, FIGURE_ALLOCATED_US, 0);
    figures_add(&record.figures, FIGURE_HELD_US, 0);
    if (use->holds && !isnan(use->memory))
        figures_add(&record.figures, FIGURE_PEAK_MEMORY, (uint64_t)use->memory);
    line_text(&record.names, KEY_device, read->device->id.name);
    if (use->part != NO_PART)
        line_text(&record.names, KEY_part, read->sample->parts[use->part].part);
    name_use(&record, ledger, &use->owner, flood);
    allowances_spend(&ledger->records, user, journal_add(journal, page, &record), now_s);
    record_free(&record);
}

void entries_of_read(struct journal *journal, struct ledger *ledger, struct device_usage *usage,
                     const struct device_read *read) {
    struct page *page = &usage->page;
    for (size_t i = 0; read->answered && i < usage->count; i++)
        enter_use(journal, ledger, page, &usage->uses[i], read);
    page->present.length = 0;
    processes_print(&usage->processes, ledger->config, journal, &read->source, &page->present);
    journal_turn(journal, page, read_time_s(read, 0));
}
