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

/* For a figure that is never truly 0: a 0 gets `status` instead. */
static inline struct figure figure_unless_zero(struct figure figure, enum status status) {
    return figure_known(figure) && figure.value == 0 ? (struct figure){status, 0} : figure;
}
