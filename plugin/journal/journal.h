/* The journal's records, from their opening until they are on the disk. It touches no file. */
#pragma once

#include "plugin/journal/allowance.h"
#include "plugin/journal/figures.h"
#include "plugin/journal/line.h"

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

struct journal {
    char host[256];       /* empty if no journal is kept */
    uint64_t to_s;        /* the latest end of any record */
    uint64_t floor_s;     /* the same, of the pages that are gone; a new page starts there */
    struct buffer closed; /* lines that are not known to be on the disk */
    uint64_t written;     /* the bytes that came before those */
    struct {
        uint64_t records, energy_mj, from_s, to_s;
    } dropped;
    struct allowances events;
};

/* The host's name becomes that of a folder. */
void journal_init(struct journal *journal, const char *host);
void journal_free(struct journal *journal);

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

/* Prints the open records: for now.log, or else as they would be closed. */
void journal_print(const struct journal *journal, const struct page *page, bool for_now,
                   struct buffer *out);
