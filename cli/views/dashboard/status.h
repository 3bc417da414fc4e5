/* The state of hosts at one moment, printed once as text, CSV or JSON. */
#pragma once

#include "cli/views/views.h"

/* Gives the exit status. With `every_host`, a host needs no data to be printed. */
int status_print(const struct tree *tree, const struct arguments *arguments, struct hosts hosts,
                 bool every_host);
