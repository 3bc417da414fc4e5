/* The state of hosts at one moment, printed once as text, CSV or JSON. */
#pragma once

#include "cli/views/views.h"

/* Gives the exit status. With `backends_suffice`, a host needs no device to be printed. */
int status_print(const struct tree *tree, const struct arguments *arguments, struct names hosts,
                 bool backends_suffice);
