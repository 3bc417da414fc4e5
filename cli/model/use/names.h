/* Gives the owners of a host's histories their true names. */
#pragma once

#include "cli/model/use/use.h"

/* For those from the journal. It also notes the names of pods. */
void use_name_owners(struct host_use *use);
