/* The other programs that doctor asks or names. */
#pragma once

#include "plugin/schema/text.h"

#include <limits.h>

/* The folder of this program, in which the Slurm scripts are installed too. */
const char *programs_own_folder(void);

/* Runs the first `name` that is in `folders`, which have colons between them, or on the PATH. Gives
 * its exit status, or -1 with what happened as its output. The caller frees that. */
int programs_run(const char *folders, const char *name, const char *arguments,
                 struct buffer *output);
