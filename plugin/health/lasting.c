#include "plugin/health/lasting.h"

#define BRAKE_LASTS_S 60
/* Reads come a little early or late, so six of ten seconds may fall just short of a minute. */
#define JITTER_NS (SECOND_NS / 2)

const char *const lasting_names[LASTING_KINDS] = {[FINDING_FABRIC] = "fabric",
                                                  [FINDING_SENSORS] = "sensors",
                                                  [LASTING_BRAKE] = "brake",
                                                  [LASTING_LINKS] = "links"};

void lasting_judge(struct lasting *lasting, const struct finding *finding,
                   struct device_read *read) {
    uint64_t now = read->sample->time_ns;
    if (finding->presence == PRESENCE_ABSENT) {
        lasting->since_ns = 0;
        lasting->state = STATE_OK;
    } else if (finding->presence == PRESENCE_PRESENT && !lasting->since_ns) {
        lasting->since_ns = now;
    } else if (finding->presence == PRESENCE_PRESENT &&
               now + JITTER_NS >= lasting->since_ns + finding->after_s * SECOND_NS) {
        lasting->state = finding->state;
        text_copy(lasting->reason, REASON_SIZE, finding->reason);
    }
    if (lasting->state != STATE_OK)
        read_raise_state(read, lasting->state, lasting->reason);
}

static const struct finding *brake_of(const struct sample *sample) {
    static const struct finding unknown = {.presence = PRESENCE_UNKNOWN};
    static const struct finding absent = {.presence = PRESENCE_ABSENT};
    static const struct finding present = {
        PRESENCE_PRESENT, STATE_WARNING, BRAKE_LASTS_S,
        "a hardware brake has held its clocks down for over a minute. Check the host's power "
        "supplies, the card's power cables and its cooling"};
    const struct reading *brake = &sample->readings[SERIES_THROTTLE_HARDWARE];
    if (brake->status == STATUS_FAILED)
        return &unknown;
    return brake->status == STATUS_VALUE && brake->value == 1 ? &present : &absent;
}

void lasting_judge_sample(struct lasting all[LASTING_KINDS], struct device_read *read) {
    for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
        lasting_judge(&all[kind], &read->sample->findings[kind], read);
    lasting_judge(&all[LASTING_BRAKE], brake_of(read->sample), read);
}

void lasting_interrupt(struct lasting all[LASTING_KINDS]) {
    for (size_t kind = 0; kind < LASTING_KINDS; kind++)
        if (all[kind].state == STATE_OK)
            all[kind].since_ns = 0;
}
