/* accel-probe pause, resume and clear. */
#pragma once

#include <stdbool.h>

bool maintain_is_command(const char *word);
/* `words` start with the command's, and end in NULL. `timeout_s` is 0 for the default. Gives the
 * exit status. */
int maintain(char **words, const char *pause_file, double timeout_s);
