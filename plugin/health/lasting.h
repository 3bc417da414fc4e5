/* What is a fault only once it has lasted: a sample's findings, a brake, and links that a device
 * lacks. */
#pragma once

#include "plugin/devices/device.h"

/* The kinds of a sample's findings come first. */
enum { LASTING_BRAKE = FINDING_KINDS, LASTING_LINKS, LASTING_KINDS };

extern const char *const lasting_names[LASTING_KINDS];

/* It is kept in the state file, for the rest of the boot. */
struct lasting {
    uint64_t since_ns; /* 0 while it is absent */
    enum state state;  /* STATE_OK until it has lasted */
    char reason[REASON_SIZE];
};

/* Takes in what the read's sample says, by the rules of struct finding, and raises its state. */
void lasting_judge(struct lasting *lasting, const struct finding *finding,
                   struct device_read *read);
/* The same for all that the sample alone shows. */
void lasting_judge_sample(struct lasting all[LASTING_KINDS], struct device_read *read);
/* After a pause, which may have had a reset in it: what has not lasted yet starts again. */
void lasting_interrupt(struct lasting all[LASTING_KINDS]);
