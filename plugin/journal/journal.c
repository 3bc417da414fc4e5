#include "plugin/journal/journal.h"

#include "plugin/output.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_WAITING_BYTES (4U << 20)
/* Rounding to seconds must leave no holes between reads. */
#define ROUNDING_S 2

void journal_draw_writer(struct journal *journal) {
    uint32_t number = (uint32_t)now_ns();
    if (getentropy(&number, sizeof number) != 0)
        output_log(LOG_WARNING, "JournalDir: no random number for the writer: %s", strerror(errno));
    text_format(journal->writer, sizeof journal->writer, "%08" PRIx32, number);
    journal->to_s = journal->floor_s = 0;
}

void journal_init(struct journal *journal, const char *host) {
    text_printable(journal->host, sizeof journal->host, host);
    for (char *at = journal->host; *at; at++)
        if (strchr("/ ", *at) || (*at == '.' && at == journal->host))
            *at = '_';
    if (!*journal->writer)
        journal_draw_writer(journal);
}

static void tell_of_records(const struct record_sum *sum, const char *fate) {
    if (sum->records)
        output_log(LOG_ERR,
                   "JournalDir: %" PRIu64 " records with %.3f kWh, between the Unix times %" PRIu64
                   " and %" PRIu64 ", %s",
                   sum->records, (double)sum->energy_mj / 3.6e9, sum->from_s, sum->to_s, fate);
}

static void tell_of_dropped(struct journal *journal) {
    tell_of_records(&journal->dropped, "were dropped");
    journal->dropped = (struct record_sum){0};
}

void journal_tell_of_waiting(const struct journal *journal, const char *fate) {
    struct record_sum sum = {.from_s = UINT64_MAX};
    for (const char *line = buffer_text(&journal->closed); *line; line = line_after(line)) {
        sum.records++;
        sum.energy_mj += line_find_number(line, KEY_energy_mj);
        sum.from_s = min_u64(sum.from_s, line_time_s(line));
        sum.to_s = max_u64(sum.to_s, max_u64(line_time_s(line), line_find_number(line, KEY_to)));
    }
    tell_of_records(&sum, fate);
}

void journal_free(struct journal *journal) {
    tell_of_dropped(journal);
    buffer_free(&journal->closed);
    allowances_free(&journal->events);
    *journal = (struct journal){.to_s = 0};
}

void record_free(struct record *record) {
    buffer_free(&record->names);
    buffer_free(&record->details);
}

void journal_start_line(const struct journal *journal, enum journal_kind kind, uint64_t time_s,
                        struct buffer *out) {
    line_start(out, kind, journal->host);
    line_number(out, KEY_time, time_s);
    line_text(out, KEY_writer, journal->writer);
}

static void print_record(const struct journal *journal, const struct record *record, bool for_now,
                         struct buffer *out) {
    if (record->kind & JOURNAL_SPANS) {
        line_start(out, record->kind, journal->host);
        line_number(out, KEY_from, record->from_s);
        line_number(out, KEY_to, record->to_s);
        line_text(out, KEY_writer, journal->writer);
    } else {
        journal_start_line(journal, record->kind, record->from_s, out);
    }
    buffer_add(out, buffer_text(&record->names));
    buffer_add(out, buffer_text(&record->details));
    figures_print(&record->figures, out);
    if (for_now && record->idle_since_s)
        line_number(out, KEY_idle_since, record->idle_since_s);
    buffer_add(out, LINE_END);
}

void journal_print(const struct journal *journal, const struct page *page, bool for_now,
                   struct buffer *out) {
    for (size_t i = 0; i < page->count; i++)
        if (!for_now || page->records[i].kind & JOURNAL_SPANS)
            print_record(journal, &page->records[i], for_now, out);
    if (for_now)
        buffer_add(out, buffer_text(&page->present));
}

void journal_write(struct journal *journal, const struct record *record) {
    if (journal->closed.length < MAX_WAITING_BYTES) {
        print_record(journal, record, false, &journal->closed);
        return;
    }
    if (!journal->dropped.records++) {
        journal->dropped.from_s = record->from_s;
        output_log(LOG_ERR,
                   "JournalDir: %u MiB wait for the disk, which is the limit. Further "
                   "records are dropped",
                   MAX_WAITING_BYTES >> 20);
    }
    journal->dropped.energy_mj += record->figures.at[FIGURE_ENERGY_MJ];
    journal->dropped.to_s = max_u64(journal->dropped.to_s, record->to_s);
}

void journal_confirm(struct journal *journal, uint64_t written) {
    struct buffer *closed = &journal->closed;
    if (written <= journal->written)
        return;
    size_t bytes = written - journal->written;
    closed->length -= bytes;
    memmove(closed->bytes, closed->bytes + bytes, closed->length + 1);
    journal->written = written;
    if (closed->length < MAX_WAITING_BYTES)
        tell_of_dropped(journal);
}

static uint64_t end_of_hour(uint64_t time_s) {
    struct tm local = {0};
    localtime_r(&(time_t){(time_t)time_s}, &local);
    return time_s + HOUR_S - (uint64_t)(local.tm_min * 60 + local.tm_sec % 60);
}

static bool is_same_record(const struct record *open, const struct record *addition,
                           uint64_t hour_end_s) {
    return open->kind == addition->kind && open->hour_end_s == hour_end_s &&
           strcmp(buffer_text(&open->names), buffer_text(&addition->names)) == 0;
}

/* Finds or opens the record that ends by then, and gives it the addition's details. */
static struct record *update_record(struct page *page, const struct record *addition,
                                    uint64_t from_s, uint64_t hour_end_s) {
    size_t at = 0;
    while (at < page->count && !is_same_record(&page->records[at], addition, hour_end_s))
        at++;
    if (at == page->count) {
        struct record *records = array_grow(page->records, page->count, sizeof *records);
        if (!records)
            return NULL;
        page->records = records;
        records[page->count++] =
            (struct record){addition->kind, addition->lasts_the_hour, .from_s = from_s,
                            .to_s = from_s + 1, .hour_end_s = hour_end_s};
        buffer_add(&records[at].names, buffer_text(&addition->names));
    }
    struct record *record = &page->records[at];
    record->added_to = true;
    record->details.length = 0;
    buffer_add(&record->details, buffer_text(&addition->details));
    return record;
}

void journal_put(struct page *page, const struct record *episode) {
    /* No hour ends it, and only its start tells it from the episode before. */
    struct record *record =
        update_record(page, episode, episode->from_s, episode->from_s + 2 * DAY_S);
    if (record)
        record->to_s = max_u64(record->to_s, episode->to_s);
}

size_t journal_add(struct journal *journal, struct page *page, const struct record *addition) {
    if (page->to_s > journal->to_s) /* it is an earlier writer's */
        page->to_s = journal->floor_s;
    uint64_t from_s = addition->from_s <= page->to_s + ROUNDING_S ? page->to_s : addition->from_s;
    uint64_t to_s = max_u64(addition->to_s, from_s);
    struct figures left = addition->figures;
    size_t count_before = page->count;
    for (struct record *record;
         (record = update_record(page, addition, from_s, end_of_hour(from_s)));) {
        uint64_t end_s = min_u64(record->hour_end_s, to_s);
        figures_move(&record->figures, &left,
                     end_s < to_s ? (double)(end_s - from_s) / (double)(to_s - from_s) : 1);
        record->to_s = max_u64(record->to_s, end_s);
        record->idle_since_s = addition->idle_since_s;
        journal->to_s = max_u64(journal->to_s, record->to_s);
        if (end_s == to_s)
            break;
        from_s = end_s;
    }
    return page->count - count_before;
}

/* A record that ends after `now_s` stays open, so that a later one cannot have its start. */
void journal_turn(struct journal *journal, struct page *page, uint64_t now_s) {
    size_t kept = 0;
    for (struct record *it = page->records; it && it < page->records + page->count; it++) {
        bool is_billed = it->kind & (JOURNAL_USE | JOURNAL_DEVICE);
        bool left = !it->added_to && !it->lasts_the_hour && it->to_s <= now_s;
        if (is_billed && it->added_to)
            page->to_s = max_u64(page->to_s, min_u64(it->to_s, now_s));
        it->added_to = false;
        if (!left && it->hour_end_s > now_s) {
            page->records[kept++] = *it;
            continue;
        }
        journal_write(journal, it);
        if (is_billed)
            page->to_s = max_u64(page->to_s, it->to_s);
        record_free(it);
    }
    page->count = kept;
}

void journal_close(struct journal *journal, struct page *page) {
    journal_turn(journal, page, UINT64_MAX);
    journal->floor_s = max_u64(journal->floor_s, min_u64(page->to_s, journal->to_s));
}

void journal_free_page(struct journal *journal, struct page *page) {
    journal_close(journal, page);
    free(page->records);
    buffer_free(&page->present);
}
