/* RRD files, and records that have no writer, spell jo.ann as jo_ann_1008 and bio.lab as bio_lab.
 * Newer records of any host tell which true names those are. */
#pragma once

#include "cli/key_index.h"

enum name_kind { NAME_OF_USER, NAME_OF_ACCOUNT };

/* Zeroed, it is empty. */
struct spellings {
    struct key_index keys, names;
    struct spelling *items; /* one for each key */
    bool came_late;         /* a true name was learned after its spelling was given for it */
    bool outdated; /* an answer would now be another, and spellings_settle cannot mend it */
};

/* `uid` is NaN if it is not known. */
void spellings_learn(struct spellings *all, enum name_kind kind, const char *name, double uid);
/* The true name, or `safe` if none or several are known to be spelled so. */
const char *spellings_find(struct spellings *all, enum name_kind kind, const char *safe);
/* For a name that was billed, once all is read: the true one, if that came late. */
const char *spellings_settle(const struct spellings *all, enum name_kind kind, const char *name);
void spellings_free(struct spellings *all);
