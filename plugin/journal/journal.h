/* The journal's records, from their opening until they are on the disk. It touches no file. */
#pragma once

#include "plugin/journal/line.h"
#include "plugin/schema/name.h"

enum record_kind { RECORD_USE, RECORD_DEVICE, RECORD_EVENT };

enum figure {
    FIGURE_SEEN_US,
    FIGURE_ENERGY_MJ,
    FIGURE_ALLOCATED_US,
    FIGURE_HELD_US,
    FIGURE_BUSY_US,
    FIGURE_EVENTS,
    FIGURE_PEAK_MEMORY, /* the greatest stands; the others add up */
    FIGURES
};

struct figures {
    uint32_t known; /* a bit each */
    uint64_t at[FIGURES];
};

static inline void figures_add(struct figures *figures, enum figure which, uint64_t amount) {
    figures->known |= UINT32_C(1) << which;
    figures->at[which] = which == FIGURE_PEAK_MEMORY ? max_u64(figures->at[which], amount)
                                                     : figures->at[which] + amount;
}

/* What a read adds to a record, or the record itself. Times are Unix times. */
struct record {
    enum record_kind kind;
    bool lasts_the_hour;          /* it stays open through reads that add nothing */
    bool added_to;                /* since the page was last turned */
    struct buffer names, details; /* fields as text; the names tell one record from another */
    uint64_t from_s, to_s, hour_end_s;
    uint64_t idle_since_s; /* 0 unless it is idle */
    struct figures figures;
};

/* What is open for one device. */
struct page {
    uint64_t to_s; /* no new record starts before this */
    size_t count;
    struct record *records;
    struct buffer present; /* its lines of state and processes, for now.log */
};

struct journal {
    char host[256];       /* empty if no journal is kept */
    uint64_t to_s;        /* the latest end of any record */
    struct buffer closed; /* lines that are not known to be on the disk */
    uint64_t written;     /* the bytes that came before those */
    struct {
        uint64_t records, energy_mj, from_s, to_s;
    } dropped;
};

/* The host's name becomes that of a folder. */
void journal_init(struct journal *journal, const char *host);
void journal_free(struct journal *journal);

/* Adds the figures to the records of that name, hour by hour. Gives how many it had to open. */
size_t journal_add(struct journal *journal, struct page *page, const struct record *addition);
/* After each read: closes the records whose hour is over, and those that gained nothing. */
void journal_turn(struct journal *journal, struct page *page, uint64_t now_s);
/* Closes them all, and frees the page. */
void journal_close(struct journal *journal, struct page *page);
/* A record that is complete at once. */
void journal_write(struct journal *journal, const struct record *record);
/* So many bytes in all have reached the disk. */
void journal_confirm(struct journal *journal, uint64_t written);

/* Prints the open records: for now.log, or else as they would be closed. */
void journal_print(const struct journal *journal, const struct page *page, bool for_now,
                   struct buffer *out);
