/* One line of the journal. docs/formats.md has the format. */
#pragma once

#include "cli/common.h"
#include "plugin/schema/journal_keys.h"

#define FIELD_TEXT const char *
#define FIELD_TIME int64_t
#define FIELD_NUMBER double
#define FIELD_LEVEL double
#define AS_FIELD(name, value, ...) FIELD_##value name;

/* A field for each key. A text that the line lacks is "", a time is 0, and a number is NaN. In a
 * span, from < to; otherwise both are `time`. The texts point into the line. They are printable
 * ASCII, but for the names of users, jobs and the like, which are any bytes. */
struct journal_record {
    enum journal_kind kind;
    bool open; /* it is from now.log, or from a writer's copy of that */
    JOURNAL_KEYS(AS_FIELD)
};

/* A longer line is none of ours. */
#define LINE_SIZE 65536
/* The parser may read so many bytes past the end of a line. */
#define LINE_SLACK 24

/* Passed over is a record of another of the known kinds, or one that spans no time. */
enum parse_result { PARSE_WHOLE, PARSE_PASSED_OVER, PARSE_DAMAGED };

/* It changes the line. */
enum parse_result record_parse(char *line, unsigned kinds, struct journal_record *record);

/* No name that the plugin writes is longer. */
#define IDENTITY_TEXT_SIZE 256

/* For a record's texts. strcmp has to wait until the ends that the parser gave them are stored. */
static inline bool record_text_is(const char *text, const char *other) {
    for (; *text && *text == *other; text++)
        other++;
    return *text == *other;
}

/* Of two records with the same identity and `from`, only one counts. */
struct record_identity {
    char bytes[2 * sizeof(uint64_t) + (size_t)5 * IDENTITY_TEXT_SIZE];
    size_t size;
    size_t writer, device, part, user, job; /* where these texts start in the bytes */
};

void record_identify(const struct journal_record *record, struct record_identity *identity);
/* Whether it is the one that counts, beside one that ends at `to`, has this energy and may be
 * unfinished. */
bool record_replaces(const struct journal_record *record, int64_t to, double energy_mj, bool open);
