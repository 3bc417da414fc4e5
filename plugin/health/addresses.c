#include "plugin/health/addresses.h"

#include "plugin/health/errors.h"

#include <string.h>

bool address_is_same_card(const char *a, const char *b) {
    size_t length = strcspn(a, ".");
    return length == strcspn(b, ".") && strncmp(a, b, length) == 0;
}

bool address_fault_is_of_start(const struct address_fault *fault) {
    return fault->type == EVENT_ERROR && fault->code == ERROR_NO_START;
}

/* That a card would not start is the last word on it, until its driver lists it. */
bool addresses_add(struct address_faults *faults, const struct address_fault *fault) {
    for (struct address_fault *it = faults->at; it < faults->at + faults->count; it++) {
        if (!address_is_same_card(it->address, fault->address))
            continue;
        bool is_news = address_fault_is_of_start(fault) && !address_fault_is_of_start(it);
        if (is_news)
            *it = *fault;
        it->moment = fault->moment;
        return is_news;
    }
    if (faults->count == COUNT_OF(faults->at)) /* the backend is critical all the same */
        return false;
    faults->at[faults->count++] = *fault;
    return true;
}

void addresses_remove(struct address_faults *faults, size_t at) {
    faults->count--;
    memmove(&faults->at[at], &faults->at[at + 1], (faults->count - at) * sizeof *faults->at);
}

/* NVIDIA's module says that it is loaded only after it has said which cards would not start. */
void addresses_restart(struct address_faults *faults, const char *address,
                       struct boot_moment evidence) {
    for (size_t i = faults->count; i--;) {
        const struct address_fault *fault = &faults->at[i];
        bool concerns = *address ? address_is_same_card(fault->address, address)
                                 : !address_fault_is_of_start(fault);
        if (concerns && moment_precedes(fault->moment, evidence))
            addresses_remove(faults, i);
    }
}

bool addresses_lack_a_card(const struct address_faults *faults) {
    for (size_t i = 0; i < faults->count; i++)
        if (faults->at[i].type != EVENT_SXID)
            return true;
    return false;
}

void addresses_explain(const struct address_faults *faults, char reason[WHY_SIZE]) {
    char first[REASON_SIZE], others[WHY_SIZE] = "";
    error_explain(faults->at->type, faults->at->code, first);
    for (size_t i = 1; i < faults->count; i++)
        text_list_add(others, sizeof others, faults->at[i].address);
    text_format(reason, WHY_SIZE, "%s: %s%s%s", faults->at->address, first,
                *others ? ". Also at fault: " : "", others);
}
