/* Two machines of one name write records of the same device and time. Both are billed. */
#pragma once

#include "cli/model/use/use.h"

/* Writers that follow each other, as on a node that was reimaged, are no clash. */
void warn_of_clash(const struct host_use *use, const char *host, struct period window);
