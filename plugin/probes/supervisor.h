/* The one thread that runs every probe, and the mailboxes through which read callbacks reach it. */
#pragma once

#include "plugin/probes/probe_set.h"

struct outcome {
    struct backend_status status;
    struct events events; /* the caller takes them */
    bool delivered;
    struct delivery delivery; /* the caller frees its answer */
};

/* 0, or an errno value. */
int supervisor_start(const struct config *config, const char *probe);
/* Returns within the probes' grace. */
void supervisor_stop(void);

/* Pauses all backends now, until a read says otherwise. It does not wait: false, with the reason,
 * while a probe may still hold a driver. */
bool supervisor_pause(struct buffer *why);
uint64_t supervisor_pauses_asked(void);

/* Looks for the backend's kernel driver. False from the time that it may be there. */
bool supervisor_awaits_driver(enum vendor_id vendor);

/* Asks for a reading and gives at most one: a late answer to an earlier call if there is one, else
 * this call's if it comes within 250 ms. With `patient` false it does not wait at all. */
void supervisor_exchange(enum vendor_id vendor, const struct read_options *options, bool patient,
                         struct outcome *outcome);
