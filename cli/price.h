/* What --price has said. */
#pragma once

#include "cli/common.h"

struct model_price {
    char *glob;
    double hour;
};

/* Zeroed, it has none. */
struct prices {
    bool has_kwh, has_hour;
    double kwh, hour;
    struct model_price *models;
    size_t model_count;
};

static inline bool prices_charge_hours(const struct prices *prices) {
    return prices->has_hour || prices->model_count;
}

static inline bool prices_exist(const struct prices *prices) {
    return prices->has_kwh || prices_charge_hours(prices);
}

/* Takes "kwh=0.30", "hour=2" or "hour:*H100*=4.50". Gives NULL, or what is wrong with the text. */
const char *prices_add(struct prices *prices, const char *text);
/* By the last glob that matches, or else the price without a glob. NaN if there is neither. */
double price_of_hour(const struct prices *prices, const char *model);
void prices_free(struct prices *prices);
