/* Whether a stored name is one that --user or --job asks for. */
#pragma once

#include "cli/common.h"

/* `given` is NULL for any. Either may be jo.ann and the other jo_ann_UID, as series spell it. */
bool user_matches(const char *given, const char *stored);
/* `given` is NULL for any, and 812 stands for slurm_812. */
bool job_matches(const char *given, const char *stored);
