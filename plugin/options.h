/* Reads the <Plugin accel> block. */
#pragma once

#include "plugin/config.h"

struct oconfig_item_s;

/* Logs each mistake, with what is allowed, and counts it in the configuration. */
void options_read(const struct oconfig_item_s *block, struct config *config);
