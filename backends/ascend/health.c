/* A chip's health as its state, and its error codes as events. */
#include "backends/ascend/chip.h"

#include <string.h>

#define CODES_SHOWN 8
#define ADVICE "See \"npu-smi info -t health\""

static const char *const words[] = {
    [NPU_WARNING] = "Warning", [NPU_ALARM] = "Alarm", [NPU_CRITICAL] = "Critical"};

bool health_has_codes(unsigned health) {
    return health >= NPU_WARNING && health <= NPU_CRITICAL;
}

static bool is_among(const struct npu_codes *codes, unsigned code) {
    for (size_t i = 0; i < codes->count; i++)
        if (codes->at[i] == code)
            return true;
    return false;
}

static void report_code(const struct chip *chip, unsigned health, unsigned code) {
    struct event event = {.type = EVENT_ERROR,
                          .code = code,
                          .standing = !chip->codes_known,
                          .severity = health == NPU_CRITICAL ? SEVERITY_FAILURE : SEVERITY_WARNING};
    text_copy(event.key, sizeof event.key, chip->key);
    text_format(event.text, sizeof event.text, "error code %04X, with health %s. " ADVICE, code,
                words[health]);
    report_event(event);
}

void chip_report_codes(struct chip *chip, unsigned health, const struct npu_codes *codes) {
    struct npu_codes now = {0};
    for (const unsigned *code = codes->at; code < codes->at + codes->count; code++) {
        if (is_among(&now, *code))
            continue;
        now.at[now.count++] = *code;
        if (!is_among(&chip->codes, *code))
            report_code(chip, health, *code);
    }
    chip->codes = now;
    chip->codes_known = true;
    chip->health_of_codes = health;
}

static void report_sickness(const struct chip *chip, struct sample *sample, unsigned health) {
    char list[CODES_SHOWN * 9 + 1] = "";
    size_t count = chip->health_of_codes == health ? chip->codes.count : 0;
    for (size_t i = 0; i < count && i < CODES_SHOWN; i++)
        text_format(list + strlen(list), sizeof list - strlen(list), " %04X", chip->codes.at[i]);
    report_state(sample, health == NPU_CRITICAL ? STATE_CRITICAL : STATE_WARNING,
                 "its health is %s%s%s. " ADVICE, words[health], count ? ", with error code" : "",
                 list);
}

void chip_report_health(struct chip *chip, struct sample *sample, unsigned health) {
    if (health == NPU_HEALTHY) {
        chip->codes.count = 0;
        chip->codes_known = true;
        chip->health_of_codes = health;
    } else if (health_has_codes(health))
        report_sickness(chip, sample, health);
    else if (health == NPU_HEALTH_ABSENT)
        report_state(sample, STATE_LOST, "the driver says that it is gone. Look in the kernel log");
    else
        report_state(sample, STATE_WARNING,
                     "the driver cannot tell its health. Look in the kernel log");
}
