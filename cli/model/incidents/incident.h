/* Something that went wrong: an event, an episode, or the time that a device spent in a state. */
#pragma once

#include "cli/folder.h"
#include "cli/period.h"
#include "plugin/schema/event.h"

/* What stands before a backend's name, in place of a device's. */
#define BACKEND_PREFIX "backend "

/* A fault that ends a job can be found some reads after the job's last record. */
#define AFTERMATH_S 60

/* A number that is not known is NaN. */
struct incident {
    char host[FILE_NAME_SIZE], device[NAME_SIZE + 8], type[16];
    char uuid[NAME_SIZE]; /* of the card; "" if unknown */
    int64_t from, to;
    int64_t step_s; /* of the coarsest row that it was seen in; 0 from the journal */
    enum severity severity;
    double code, count, pid;
    char job[NAME_SIZE], user[SHOWN_NAME_SIZE], text[WHY_SIZE], writer[16];
    char job_title[SHOWN_NAME_SIZE]; /* `job`, or a pod's NAMESPACE/NAME */
};

struct incidents {
    struct incident *items;
    size_t count;
};

/* Adds a warning that has no code, count, process or text yet. */
struct incident *incident_add(struct incidents *all, const char *device, const char *type,
                              struct period when);
bool incident_is(const struct incident *it, enum event_type type);
bool incident_is_state(const struct incident *it, enum state state);
/* Whether it is a state or an episode, and not a moment. */
bool incident_lasts(const struct incident *it);
/* Whether the plugin says that a program may have caused this failure. */
bool incident_may_be_a_programs(const struct incident *it);
bool incidents_are_alike(const struct incident *a, const struct incident *b);

/* Sorts one host's incidents by device, type and time, and drops what was written twice. */
void incidents_sort(struct incidents *all);
/* Oldest first. A state follows the event that caused it. */
void incidents_sort_by_time(struct incidents *all);
/* Makes one of the pieces of a state or an episode, which a restart or midnight has cut. */
void incidents_join(struct incidents *all);
