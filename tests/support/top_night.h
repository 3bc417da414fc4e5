/* Seven hosts of four GPUs over four days, with six faults in one night. Several healthy GPUs do
 * what could be mistaken for a fault. */
#pragma once

#include "tests/support/top_tree.h"

/* Seconds after the start of the night. */
enum {
    HOT_AT = 0,           /* n1 nvidia1, for 20 minutes */
    FIRST_XID_AT = 3600,  /* n2 nvidia0, code 13 */
    SECOND_XID_AT = 7200, /* the same, code 31 */
    NARROW_AT = 10800,    /* n3 nvidia3, for good */
    ECC_AT = 14400,       /* n4 nvidia2, 12 errors in two minutes */
    STRAGGLER_AT = 18000, /* n5 nvidia1, for half an hour */
    LOST_AT = 21600       /* n6 nvidia2, for ten minutes */
};

/* The samples end just after `end`, off the rows' edges, as collectd's do. */
void tree_night(int64_t night, int64_t end);
