/* Where grants come from. Each source calls `visit` for those that stand now. A grant stays valid
 * until that source is next read. */
#pragma once

#include "backends/allocation/grant.h"

typedef void grant_visit(struct grant *grant);

/* The files of AllocationDir. */
void job_files_read(grant_visit *visit);
/* The kubelet's files under SysRoot. */
void pods_read(grant_visit *visit);
