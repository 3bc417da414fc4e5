/* A state that the disk has not taken, kept in shared memory for the next start in this boot. */
#pragma once

#include "plugin/schema/name.h"
#include "plugin/schema/text.h"

struct unsaved {
    char prefix[NAME_SIZE]; /* of its files' paths */
    char path[NAME_SIZE];   /* empty while there is no such file */
    bool whole;             /* else the file only shows that totals were sent which no state has */
};

/* Looks for what the last collectd of this StateFile left. `text` gets it if it is whole. */
void unsaved_open(struct unsaved *unsaved, const char *state_path, struct buffer *text);
/* Call it before the totals of that state are sent. `text` may be NULL. */
void unsaved_keep(struct unsaved *unsaved, const struct buffer *text);
/* Call it once the disk has that state or a later one, and before a later one's totals are sent. */
void unsaved_clear(struct unsaved *unsaved);
