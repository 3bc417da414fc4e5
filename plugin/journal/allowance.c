#include "plugin/journal/allowance.h"

#include "plugin/named.h"

#include <search.h>
#include <stdlib.h>

struct allowance {
    char who[WHO_SIZE];
    uint64_t used;
};

void allowances_free(struct allowances *all) {
    tdestroy(all->by_name, free);
    all->by_name = NULL;
}

uint64_t allowances_spend(struct allowances *all, const char *who, uint64_t amount,
                          uint64_t now_s) {
    if (now_s / DAY_S != all->day)
        allowances_free(all);
    all->day = now_s / DAY_S;
    struct allowance *allowance = named_find(&all->by_name, who);
    if (!allowance)
        allowance = named_add(&all->by_name, who, sizeof *allowance);
    return allowance ? allowance->used += amount : 0;
}
