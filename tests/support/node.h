/* A host of four cards on the rig, and what its operator sees. The card at place N is on the bus
 * N + 1, below the port 0000:00:0(N + 1).0. */
#pragma once

#include "tests/support/rig.h"

#define NODE_CARDS 4

extern struct node {
    enum vendor_id vendor;
    enum trouble trouble; /* while it has one, no card answers */
    struct node_card {
        bool unlisted;
        enum reset_call reset_call; /* the call for a reset makes its sample critical */
        uint64_t started_ns;        /* when its counters were 0 */
        char uuid[16];
    } cards[NODE_CARDS];
    /* If set, it adds to each sample. */
    void (*complete)(size_t card, struct sample *sample);
} node;

/* An NVIDIA host that has not been read yet, with a kernel log. No other backend finds anything. */
#define NODE_TEST(function) cmocka_unit_test_setup_teardown(function, node_setup, rig_teardown)
int node_setup(void **state);

void node_read(unsigned reads);
/* Reads once in a pause, which lasts until `trouble` is changed. */
void node_pause(void);
/* Starts that card's counters again, as a reset does. */
void node_reset(size_t card);
void node_reboot(void);
void node_kernel_says(const char *format, ...) PRINTF_LIKE(1);
void node_xid(size_t card, unsigned code);
/* In sysfs. NULL takes the card off the bus. */
void node_bind(size_t card, const char *driver);
/* Its last gauge-state. */
enum state node_state(size_t card);

/* What accel-probe clear prints; `node_cleared` is whether it succeeds. */
char *node_clear(const char *name);
extern bool node_cleared;

/* The exit status and the line of the real accel-top check, from now.log: "2 ACCEL CRITICAL...". */
char *node_check(const char *options);
#define assert_check(start) assert_contains(format("^%s", node_check("")), "^" start)
#define assert_ok() assert_check("0 ACCEL OK")
