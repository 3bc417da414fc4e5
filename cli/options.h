/* Reads the command line, and then the configuration file for what that leaves open. */
#pragma once

#include "cli/arguments.h"

/* Gives an exit status, or -1 to go on. */
int arguments_parse(struct arguments *it, const struct view *views, size_t view_count, int argc,
                    char **argv);
void arguments_free(struct arguments *it);
