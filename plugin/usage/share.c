#include "plugin/usage/share.h"

void share_out(struct claim *const *claims, size_t count) {
    double utilization = 0, memory = 0; /* a missing figure makes its sum NaN */
    for (size_t i = 0; i < count; i++) {
        utilization += claims[i]->utilization;
        memory += claims[i]->memory;
    }
    for (size_t i = 0; i < count; i++)
        claims[i]->share = utilization > 0 ? claims[i]->utilization / utilization
                           : memory > 0    ? claims[i]->memory / memory
                                           : 1 / (double)count;
}

uint64_t share_deal(struct dealer *dealer, double share, bool last) {
    uint64_t before = dealer->dealt;
    dealer->shares_dealt += share;
    uint64_t due = (uint64_t)(dealer->shares_dealt * (double)dealer->amount + 0.5);
    dealer->dealt = last ? dealer->amount : min_u64(due, dealer->amount);
    return dealer->dealt - before;
}
