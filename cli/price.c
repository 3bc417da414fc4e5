#include "cli/price.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_NUMBER 20

static const char *take_number(const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    if (strchr(text, ','))
        return "a price has a decimal point and no comma, as in 0.30";
    if (*text == '-')
        return "a price cannot be negative";
    if (!text_made_of(text, DIGITS ".") || *end || strlen(text) > LONGEST_NUMBER)
        return "a price is a plain number without a currency, such as 0.30";
    return NULL;
}

const char *prices_add(struct prices *prices, const char *text) {
    const char *equals = strrchr(text, '='), *glob = text + strcspn(text, ":=");
    double number;
    bool is_kwh = strncasecmp(text, "kwh", 3) == 0 && glob == text + 3 && glob == equals;
    bool is_hour = strncasecmp(text, "hour", 4) == 0 && glob == text + 4 &&
                   (glob == equals || (*glob == ':' && equals && equals > glob + 1));
    if (!is_kwh && !is_hour)
        return "each --price is one of kwh=N, hour=N and hour:MODEL=N";
    const char *problem = take_number(equals + 1, &number);
    if (problem)
        return problem;
    if (is_kwh) {
        prices->has_kwh = true;
        prices->kwh = number;
    } else if (glob == equals) {
        prices->has_hour = true;
        prices->hour = number;
    } else {
        *APPEND(prices->models, prices->model_count) =
            (struct model_price){checked(strndup(glob + 1, (size_t)(equals - glob - 1))), number};
    }
    return NULL;
}

double price_of_hour(const struct prices *prices, const char *model) {
    for (size_t i = prices->model_count; i-- > 0;)
        if (fnmatch(prices->models[i].glob, model, FNM_CASEFOLD) == 0)
            return prices->models[i].hour;
    return prices->has_hour ? prices->hour : UNKNOWN;
}

void prices_free(struct prices *prices) {
    for (size_t i = 0; i < prices->model_count; i++)
        free(prices->models[i].glob);
    free(prices->models);
}
