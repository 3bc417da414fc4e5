/* The faults that belong to none of a backend's devices, but to a PCI address: a card that its
 * driver does not list, or an NVSwitch. They hold the backend critical. */
#pragma once

#include "plugin/health/resets.h"

/* They are kept in the state file, for the rest of the boot. */
struct address_faults {
    size_t count;
    struct address_fault {
        char address[KEY_SIZE];
        enum event_type type;
        uint32_t code;
        struct boot_moment moment;
    } at[32];
};

/* Whether two PCI addresses are of one card. Either may lack its function. */
bool address_is_same_card(const char *a, const char *b);
bool address_fault_is_of_start(const struct address_fault *fault);

/* False if that is no news, since the card has a fault already. */
bool addresses_add(struct address_faults *faults, const struct address_fault *fault);
void addresses_remove(struct address_faults *faults, size_t at);
/* There is evidence that the driver started this card anew, or for "" all of them. */
void addresses_restart(struct address_faults *faults, const char *address,
                       struct boot_moment evidence);
/* Whether any is of a card that the driver should list. */
bool addresses_lack_a_card(const struct address_faults *faults);
/* Names the addresses, and says what to do. There must be one. */
void addresses_explain(const struct address_faults *faults, char reason[WHY_SIZE]);
