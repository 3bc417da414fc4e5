/* Which device is to blame for a link that is down. */
#pragma once

#include "plugin/health/history.h"

/* Gives a warning to each device that has lost a link, or lacks one that its siblings have. */
void link_faults_judge(struct judgement *judgement);
