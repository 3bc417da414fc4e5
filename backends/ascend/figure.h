/* A number from the driver, or why there is none. */
#pragma once

#include "plugin/schema/sample.h"

struct figure {
    enum status status;
    double value;
};

static inline bool figure_known(struct figure figure) {
    return figure.status == STATUS_VALUE;
}
