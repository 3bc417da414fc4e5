/* Whether a stored name is one that --host, --user or --job asks for. */
#pragma once

#include "cli/folder.h"

/* Keeps the hosts that `list` names: globs and ranges such as n[01-04,9], between commas. Unless a
 * term is some host's very name, the domain may be left out. Warns of each term that matches
 * nothing, and then gives false. */
bool hosts_keep(struct names *hosts, const char *list);

/* `given` is NULL for any. The plugin stores jo.ann as jo_ann_UID. */
bool user_matches(const char *given, const char *stored);
/* `given` is NULL for any, and 812 stands for slurm_812. */
bool job_matches(const char *given, const char *stored);
