/* A Gaudi card, and the library that gives its figures. */
#pragma once

#include "backends/gaudi/api.h"
#include "backends/shared/cards.h"
#include "backends/shared/pcie.h"
#include "backends/shared/timing.h"

/* How the energy counter has compared with sampled power so far. */
struct energy_trial {
    uint64_t count_mj, time_ns; /* at the read before */
    double watts;
    unsigned agreements, disagreements; /* in a row */
};

struct gaudi_card {
    struct sysfs_card listed;
    hl_device handle; /* NULL while the library does not know it */
    char info[INFO_COUNT][INFO_SIZE];
    bool serial_known; /* the library has answered for it */
    struct pcie_best best_link;
    struct energy_trial trial;
    hl_result silence; /* HL_TIMEOUT or HL_LOST, once a call of this read has given that */
};

#define AS_HLML_POINTER(name, ...) \
    hl_result (*name)(__VA_ARGS__); // NOLINT(bugprone-macro-parentheses)
extern struct hlml_functions { HLML_FUNCTIONS(AS_HLML_POINTER) } hlml;

/* Says in a notice why it cannot. */
bool hlml_open(void);
void hlml_close(void);

/* Calls hlml_device_get_NAME, and gives a status. Most calls wait for the firmware, so none follows
 * one that it did not answer. */
#define HLML_GET(card, name, ...)                                                                  \
    gaudi_status(card, gaudi_may_ask(card, hlml.device_get_##name != NULL)                         \
                           ? TIMED(hl_result, hlml.device_get_##name, (card)->handle, __VA_ARGS__) \
                           : HL_NOT_SUPPORTED)
static inline bool gaudi_may_ask(const struct gaudi_card *card, bool has_function) {
    return has_function && !card->silence;
}
enum status gaudi_status(struct gaudi_card *card, hl_result result);

void gaudi_read_getters(struct gaudi_card *card, struct sample *sample);
void gaudi_read_energy(struct gaudi_card *card, struct sample *sample);
