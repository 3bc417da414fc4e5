/* A Trainium or Inferentia chip. */
#pragma once

#include "backends/backend.h"
#include "backends/shared/busy.h"
#include "backends/shared/sysfs.h"

struct neuron_chip {
    ino_t inode; /* of its folder; a reloaded driver makes a new one */
    char serial[INFO_SIZE];
    struct busy_mark busy; /* summed over its cores */
};

/* These follow the chip's identification. `folder` is its own in sysfs. */
void neuron_read_cores(struct neuron_chip *chip, int folder, struct sample *sample);
void neuron_read_health(int folder, struct sample *sample);
