#include "plugin/storage/state_faults.h"

#include "plugin/health/errors.h"
#include "plugin/storage/fields.h"

#include <string.h>

static const char *const fault_fields[REPEATED_FAULTS] = {"last", "second", "third"};

struct whose {
    const char *backend, *key; /* the key is NULL for the backend itself */
};

static void begin(struct buffer *out, const char *record, struct whose whose) {
    buffer_add(out, record);
    buffer_sentence(out, "backend", whose.backend);
    if (whose.key)
        buffer_sentence(out, "key", whose.key);
}

static void end_with_moment(struct buffer *out, struct boot_moment moment) {
    buffer_field(out, "time", moment.time_ns);
    buffer_field(out, "record", moment.record);
    buffer_add(out, "\n");
}

static struct boot_moment named_moment(const char *named) {
    return (struct boot_moment){named_number(named, "time", INT64_MAX),
                                named_number(named, "record", UINT64_MAX)};
}

static void end_with_state(struct buffer *out, enum state state, const char *reason) {
    buffer_field(out, "state", state);
    buffer_sentence(out, "reason", state >= STATE_WARNING ? reason : "");
    buffer_add(out, "\n");
}

static void encode_last_seen(const struct diagnosis *last_seen, struct whose whose,
                             struct buffer *out) {
    if (last_seen->state < STATE_WARNING)
        return;
    begin(out, "last_seen", whose);
    end_with_state(out, last_seen->state, last_seen->reason);
}

static void decode_last_seen(const char *named, struct diagnosis *last_seen) {
    last_seen->state = (enum state)named_number(named, "state", STATE_LOST);
    named_sentence(named, "reason", last_seen->reason, WHY_SIZE);
}

static void encode_resets(const struct reset_history *resets, struct whose whose,
                          struct buffer *out) {
    for (enum certainty which = 0; which < CERTAINTIES; which++) {
        const struct awaited_reset *awaited = &resets->awaited[which];
        if (!awaited->latest.time_ns)
            continue;
        begin(out, "awaits_reset", whose);
        buffer_format(out, " type=%u code=%u doubtful=%u called_for=%d counted=%d", awaited->type,
                      awaited->code, which, awaited->called_for, resets->counted);
        end_with_moment(out, awaited->latest);
    }
    if (resets->ended.time_ns) {
        begin(out, "reset", whose);
        end_with_moment(out, resets->ended);
    }
    if (!*resets->faults_s)
        return;
    begin(out, "faults", whose);
    for (size_t i = 0; i < REPEATED_FAULTS; i++)
        buffer_field(out, fault_fields[i], resets->faults_s[i]);
    buffer_field(out, "epoch", resets->epoch_s);
    buffer_add(out, "\n");
}

static void decode_awaited(const char *named, struct reset_history *resets) {
    resets->awaited[named_number(named, "doubtful", DOUBTFUL)] =
        (struct awaited_reset){(enum event_type)named_number(named, "type", EVENT_TYPES - 1),
                               (uint32_t)named_number(named, "code", UINT32_MAX),
                               named_moment(named), named_number(named, "called_for", 1)};
    resets->counted = named_number(named, "counted", 1);
}

static void decode_faults(const char *named, bool same_boot, struct reset_history *resets) {
    for (size_t i = 0; i < REPEATED_FAULTS; i++)
        resets->faults_s[i] = named_number(named, fault_fields[i], INT64_MAX);
    resets->epoch_s = same_boot ? named_number(named, "epoch", INT64_MAX) : 0;
}

static void decode_lasting(const char *named, struct lasting all[LASTING_KINDS]) {
    char name[NAME_SIZE];
    named_text(named, "name", name);
    for (size_t kind = 0; kind < LASTING_KINDS; kind++) {
        if (strcmp(name, lasting_names[kind]) != 0)
            continue;
        all[kind].since_ns = named_number(named, "since", INT64_MAX);
        all[kind].state = (enum state)named_number(named, "state", STATE_CRITICAL);
        named_sentence(named, "reason", all[kind].reason, REASON_SIZE);
    }
}

void faults_encode_device(const struct device_health *health, const char *backend, const char *key,
                          struct buffer *out) {
    struct whose whose = {backend, key};
    encode_resets(&health->resets, whose, out);
    encode_last_seen(&health->last_seen, whose, out);
    for (size_t kind = 0; kind < LASTING_KINDS; kind++) {
        const struct lasting *lasting = &health->lasting[kind];
        if (!lasting->since_ns)
            continue;
        begin(out, "lasting", whose);
        buffer_sentence(out, "name", lasting_names[kind]);
        buffer_field(out, "since", lasting->since_ns);
        end_with_state(out, lasting->state, lasting->reason);
    }
    if (health->wear) {
        begin(out, "wear", whose);
        buffer_format(out, " code=%u\n", health->wear);
    }
}

void faults_decode_device(const char *record, const char *named, bool same_boot,
                          struct device_health *health) {
    if (strcmp(record, "faults") == 0)
        decode_faults(named, same_boot, &health->resets);
    if (!same_boot)
        return;
    if (strcmp(record, "awaits_reset") == 0)
        decode_awaited(named, &health->resets);
    else if (strcmp(record, "reset") == 0)
        health->resets.ended = named_moment(named);
    else if (strcmp(record, "last_seen") == 0)
        decode_last_seen(named, &health->last_seen);
    else if (strcmp(record, "lasting") == 0)
        decode_lasting(named, health->lasting);
    else if (strcmp(record, "wear") == 0)
        health->wear = (uint32_t)named_number(named, "code", KERNEL_ERRORS - 1);
}

void faults_encode_backend(const struct backend_health *health, const char *backend,
                           struct buffer *out) {
    struct whose whose = {backend, NULL};
    encode_last_seen(&health->last_seen, whose, out);
    if (health->loaded.time_ns) {
        begin(out, "loaded", whose);
        end_with_moment(out, health->loaded);
    }
    for (size_t i = 0; i < health->addresses.count; i++) {
        const struct address_fault *fault = &health->addresses.at[i];
        begin(out, "address", whose);
        buffer_format(out, " at=%s type=%u code=%u", fault->address, fault->type, fault->code);
        end_with_moment(out, fault->moment);
    }
}

static void decode_address(const char *named, struct address_faults *faults) {
    struct address_fault fault = {"", (enum event_type)named_number(named, "type", EVENT_TYPES - 1),
                                  (uint32_t)named_number(named, "code", UINT32_MAX),
                                  named_moment(named)};
    named_sentence(named, "at", fault.address, KEY_SIZE);
    if (sample_key_is_valid(fault.address, "0"))
        addresses_add(faults, &fault);
}

void faults_decode_backend(const char *record, const char *named, struct backend_health *health) {
    if (strcmp(record, "last_seen") == 0)
        decode_last_seen(named, &health->last_seen);
    else if (strcmp(record, "loaded") == 0)
        health->loaded = named_moment(named);
    else if (strcmp(record, "address") == 0)
        decode_address(named, &health->addresses);
}
