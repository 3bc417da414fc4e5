#include "plugin/journal/journal.h"

#include "plugin/output.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_WAITING_BYTES (4U << 20)
#define HOUR_S 3600
/* Rounding to seconds must leave no holes between reads. */
#define ROUNDING_S 2
/* A clock that steps back by more was wrong before, and waiting for it would spoil the books. */
#define LONGEST_WAIT_S (UINT64_C(7) * 24 * HOUR_S)

static const char *const kind_names[] = {"use", "device", "event"};

static const struct {
    const char *key;
    uint64_t divisor;
} figure_keys[FIGURES] = {{"seen_ms", 1000}, {"energy_mj", 1},  {"allocated_ms", 1000},
                          {"held_ms", 1000}, {"busy_ms", 1000}, {"count", 1},
                          {"peak_memory", 1}};

void journal_init(struct journal *journal, const char *host) {
    text_printable(journal->host, sizeof journal->host, host);
    for (char *at = journal->host; *at; at++)
        if (strchr("/ ", *at) || (*at == '.' && at == journal->host))
            *at = '_';
}

static void tell_of_dropped(struct journal *journal) {
    if (!journal->dropped.records)
        return;
    output_log(LOG_ERR,
               "JournalDir: %" PRIu64 " records with %.3f kWh were dropped, between the Unix times "
               "%" PRIu64 " and %" PRIu64,
               journal->dropped.records, (double)journal->dropped.energy_mj / 3.6e9,
               journal->dropped.from_s, journal->dropped.to_s);
    memset(&journal->dropped, 0, sizeof journal->dropped);
}

void journal_free(struct journal *journal) {
    tell_of_dropped(journal);
    buffer_free(&journal->closed);
    *journal = (struct journal){.to_s = 0};
}

static const char *text_of(const struct buffer *buffer) {
    return buffer->length ? buffer->bytes : "";
}

static void print_record(const struct journal *journal, const struct record *record, bool for_now,
                         struct buffer *out) {
    line_start(out, kind_names[record->kind], journal->host);
    line_number(out, record->kind == RECORD_EVENT ? "time" : "from", record->from_s);
    if (record->kind != RECORD_EVENT)
        line_number(out, "to", record->to_s);
    buffer_add(out, text_of(&record->names));
    buffer_add(out, text_of(&record->details));
    for (enum record_figure which = 0; which < FIGURES; which++)
        if (record->figures.known >> which & 1)
            line_number(out, figure_keys[which].key,
                        record->figures.at[which] / figure_keys[which].divisor);
    if (for_now && record->idle_since_s)
        line_number(out, "idle_since", record->idle_since_s);
    buffer_add(out, LINE_END);
}

void journal_print(const struct journal *journal, const struct page *page, bool for_now,
                   struct buffer *out) {
    for (size_t i = 0; i < page->count; i++)
        if (!for_now || page->records[i].kind != RECORD_EVENT)
            print_record(journal, &page->records[i], for_now, out);
    if (for_now)
        buffer_add(out, text_of(&page->present));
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

static struct record *find_record(struct page *page, const struct record *addition,
                                  uint64_t from_s) {
    uint64_t hour_end_s = end_of_hour(from_s);
    for (struct record *it = page->records; it && it < page->records + page->count; it++)
        if (it->kind == addition->kind && it->hour_end_s == hour_end_s &&
            strcmp(text_of(&it->names), text_of(&addition->names)) == 0)
            return it;
    struct record *records = array_grow(page->records, page->count, sizeof *records);
    if (!records)
        return NULL;
    page->records = records;
    struct record *record = &records[page->count++];
    *record = (struct record){addition->kind, addition->lasts_the_hour, .from_s = from_s,
                              .to_s = from_s + 1, .hour_end_s = hour_end_s};
    buffer_add(&record->names, text_of(&addition->names));
    return record;
}

/* Moves that share of what is left into the record. */
static void move_figures(struct figures *to, struct figures *left, double share) {
    for (enum record_figure which = 0; which < FIGURES; which++) {
        uint64_t amount = left->at[which];
        if (which != FIGURE_PEAK_MEMORY) {
            amount = share < 1 ? (uint64_t)((double)amount * share) : amount;
            left->at[which] -= amount;
        }
        if (left->known >> which & 1)
            figures_add(to, which, amount);
    }
}

size_t journal_add(struct journal *journal, struct page *page, const struct record *addition) {
    uint64_t from_s = addition->from_s <= page->to_s + ROUNDING_S ? page->to_s : addition->from_s;
    uint64_t to_s = max_u64(addition->to_s, from_s);
    struct figures left = addition->figures;
    size_t count_before = page->count;
    for (struct record *record; (record = find_record(page, addition, from_s));) {
        uint64_t end_s = min_u64(record->hour_end_s, to_s);
        move_figures(&record->figures, &left,
                     end_s < to_s ? (double)(end_s - from_s) / (double)(to_s - from_s) : 1);
        record->to_s = max_u64(record->to_s, end_s);
        record->idle_since_s = addition->idle_since_s;
        record->added_to = true;
        record->details.length = 0;
        buffer_add(&record->details, text_of(&addition->details));
        journal->to_s = max_u64(journal->to_s, record->to_s);
        if (end_s == to_s)
            break;
        from_s = end_s;
    }
    return page->count - count_before;
}

/* A record that ends after `now_s` stays open, so that a later one cannot have its start. */
static void close_records(struct journal *journal, struct page *page, uint64_t now_s) {
    size_t kept = 0;
    for (struct record *it = page->records; it && it < page->records + page->count; it++) {
        bool left = !it->added_to && !it->lasts_the_hour && it->to_s <= now_s;
        if (it->kind == RECORD_DEVICE)
            page->to_s = max_u64(page->to_s, min_u64(it->to_s, now_s));
        it->added_to = false;
        if (!left && it->hour_end_s > now_s) {
            page->records[kept++] = *it;
            continue;
        }
        journal_write(journal, it);
        if (it->kind != RECORD_EVENT)
            page->to_s = max_u64(page->to_s, it->to_s);
        buffer_free(&it->names);
        buffer_free(&it->details);
    }
    page->count = kept;
}

void journal_turn(struct journal *journal, struct page *page, uint64_t now_s) {
    bool was_wrong = page->to_s > now_s + LONGEST_WAIT_S;
    close_records(journal, page, was_wrong ? UINT64_MAX : now_s);
    if (was_wrong)
        journal->to_s = journal->floor_s = page->to_s = now_s;
}

void journal_close(struct journal *journal, struct page *page) {
    close_records(journal, page, UINT64_MAX);
    journal->floor_s = max_u64(journal->floor_s, page->to_s);
    free(page->records);
    buffer_free(&page->present);
    *page = (struct page){.to_s = page->to_s};
}
