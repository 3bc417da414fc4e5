/* RRD files, and records that have no writer, spell jo.ann as jo_ann_1008 and bio.lab as bio_lab.
 * Newer records of any host tell which true names those are. */
#pragma once

#include "cli/key_index.h"

enum name_kind { NAME_OF_USER, NAME_OF_ACCOUNT };

/* Zeroed, it is empty. */
struct spellings {
    struct key_index keys, names;
    struct spelling *items; /* one for each key */
    bool outdated;          /* an answer that was given would now be another */
};

/* `uid` is NaN if it is not known. */
void spellings_learn(struct spellings *all, enum name_kind kind, const char *name, double uid);
/* The true name, or `safe` if none or several are known to be spelled so. */
const char *spellings_find(struct spellings *all, enum name_kind kind, const char *safe);
void spellings_free(struct spellings *all);
