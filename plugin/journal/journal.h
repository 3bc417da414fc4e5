/* The journal's records, from their opening until they are on the disk. It touches no file. */
#pragma once

#include "plugin/journal/allowance.h"
#include "plugin/journal/figures.h"
#include "plugin/journal/line.h"

#define WRITER_SIZE 9 /* eight hex digits */

/* After a step back of no more than this, open records take all usage until the clock catches up.
 */
#define LONGEST_WAIT_S UINT64_C(300)

/* What a read adds to a record, or the record itself. Times are Unix times. */
struct record {
    enum journal_kind kind;
    bool lasts_the_hour;          /* it stays open through reads that add nothing */
    bool added_to;                /* since the page was last turned */
    struct buffer names, details; /* fields as text; the names tell one record from another */
    uint64_t from_s, to_s;
    uint64_t hour_end_s;   /* when it closes at the latest */
    uint64_t idle_since_s; /* 0 unless it is idle */
    struct figures figures;
};

/* What health or usage has open for one device. */
struct page {
    uint64_t to_s; /* no new record starts before this */
    size_t count;
    struct record *records;
    struct buffer present; /* its lines that are only for now.log */
};

/* What the log says of records that are not on the disk. */
struct record_sum {
    uint64_t records, energy_mj, from_s, to_s;
};

struct journal {
    char host[256];           /* empty if no journal is kept */
    char writer[WRITER_SIZE]; /* part of each record's identity, and of each file's name */
    uint64_t to_s;            /* the latest end of any record */
    uint64_t floor_s;         /* the same, of the pages that are gone; a new page starts there */
    struct buffer closed;     /* lines that are not known to be on the disk */
    uint64_t written;         /* the bytes that came before those */
    struct record_sum dropped;
    struct allowances events;
};

/* The host's name becomes that of a folder. It draws a writer, unless the state file gave one. */
void journal_init(struct journal *journal, const char *host);
void journal_free(struct journal *journal);
/* No record may be open. Those that follow are free to start at any time. */
void journal_draw_writer(struct journal *journal);

/* Adds the figures to the records of that name, hour by hour. Gives how many it had to open. */
size_t journal_add(struct journal *journal, struct page *page, const struct record *addition);
/* Opens an episode, or brings the one of the same names and start up to date. */
void journal_put(struct page *page, const struct record *episode);
/* After each read: closes the records whose hour is over, and those that gained nothing. */
void journal_turn(struct journal *journal, struct page *page, uint64_t now_s);
/* Closes them all. The lines for now.log stay until the page is freed. */
void journal_close(struct journal *journal, struct page *page);
void journal_free_page(struct journal *journal, struct page *page);
/* A record that is complete at once. */
void journal_write(struct journal *journal, const struct record *record);
void record_free(struct record *record);
/* So many bytes in all have reached the disk. */
void journal_confirm(struct journal *journal, uint64_t written);

/* Logs how much waits for the disk, if anything does, and then `fate`. */
void journal_tell_of_waiting(const struct journal *journal, const char *fate);

/* Starts the line of a record that has a `time`. */
void journal_start_line(const struct journal *journal, enum journal_kind kind, uint64_t time_s,
                        struct buffer *out);
/* Prints the open records: for now.log, or else as they would be closed. */
void journal_print(const struct journal *journal, const struct page *page, bool for_now,
                   struct buffer *out);
