#include "plugin/schema/record.h"

#include <string.h>

/* Raise this when a record changes its meaning. */
#define FORMAT_REVISION 1
#define AS_NAME(id, type, instance, ...) type instance
#define FINGERPRINT (text_hash(DEVICE_SERIES(AS_NAME)) + FORMAT_REVISION)

void request_encode(const struct request *request, struct buffer *out) {
    buffer_add(out, "read");
    buffer_u64(out, request->positions);
    for (uint32_t i = 0; i < request->positions; i++) {
        char word[16];
        if (request->skip[i] && text_format(word, sizeof word, "-%u", i))
            buffer_word(out, word);
    }
    buffer_add(out, request->ignored);
    buffer_add(out, "\n");
}

bool request_decode(char *line, struct request *request) {
    uint64_t number;
    if (strcmp(text_cut(&line, ' '), "read") != 0 ||
        !text_u64(text_cut(&line, ' '), MAX_DEVICES, &number))
        return false;
    *request = (struct request){.positions = (uint32_t)number};
    while (*line == '-') {
        if (!text_u64(text_cut(&line, ' ') + 1, MAX_DEVICES - 1, &number))
            return false;
        request->skip[number] = true;
    }
    request->ignored = line;
    return true;
}

bool request_ignores(const struct request *request, const char *key) {
    size_t length = strlen(key);
    for (const char *at = request->ignored; (at = strchr(at, '!'));) {
        at++;
        if (strncmp(at, key, length) == 0 && (at[length] == ' ' || !at[length]))
            return true;
    }
    return false;
}

static void begin(struct buffer *out, const char *record, uint64_t first) {
    buffer_add(out, record);
    buffer_u64(out, first);
}

static void finish_with_text(struct buffer *out, const char *text) {
    char printable[WHY_SIZE];
    text_printable(printable, sizeof printable, text);
    buffer_word(out, printable);
    buffer_add(out, "\n");
}

/* What does not fit, NaN included, becomes a number that no range admits. */
static int64_t thousandths(double value) {
    if (!(value > -9e15 && value < 9e15))
        return INT64_MAX;
    int64_t whole = (int64_t)value;
    return whole * 1000 + (int64_t)((value - (double)whole) * 1000 + (value < 0 ? -0.5 : 0.5));
}

static void encode_reading(const struct sample *sample, enum series_id id, struct buffer *out) {
    const struct reading *reading = &sample->readings[id];
    begin(out, "r", sample->position);
    buffer_u64(out, id);
    buffer_u64(out, reading->status);
    if (reading->status == STATUS_VALUE)
        buffer_i64(out, thousandths(reading->value));
    if (reading->status == STATUS_COUNT) {
        buffer_u64(out, reading->count);
        buffer_u64(out, reading->basis);
    }
    buffer_add(out, "\n");
}

static void encode_sample(const struct sample *sample, struct buffer *out) {
    begin(out, "device", sample->position);
    buffer_u64(out, sample->state);
    buffer_u64(out, sample->time_ns);
    buffer_word(out, sample->label);
    finish_with_text(out, sample->key);
    for (enum info kind = 0; kind < INFO_COUNT; kind++)
        if (*sample->info[kind]) {
            begin(out, "info", sample->position);
            buffer_u64(out, kind);
            finish_with_text(out, sample->info[kind]);
        }
    if (*sample->reason) {
        begin(out, "reason", sample->position);
        finish_with_text(out, sample->reason);
    }
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        if (sample->readings[id].status != STATUS_UNSUPPORTED)
            encode_reading(sample, id, out);
}

void answer_encode(const struct answer *answer, struct buffer *out) {
    begin(out, "accel", FINGERPRINT);
    buffer_u64(out, answer->positions);
    buffer_add(out, "\n");
    if (answer->fault.kind) {
        begin(out, "fault", answer->fault.kind);
        finish_with_text(out, answer->fault.why);
    }
    for (size_t i = 0; i < answer->count; i++)
        encode_sample(&answer->samples[i], out);
    begin(out, "end", answer->bloated);
    buffer_add(out, "\n");
}

bool answer_complete(const char *bytes, size_t length) {
    return length >= 7 && memcmp(bytes + length - 7, "\nend ", 5) == 0 && bytes[length - 1] == '\n';
}

static bool number(char **line, uint64_t max, uint64_t *value) {
    return text_u64(text_cut(line, ' '), max, value);
}

static bool decode_device(char *line, uint64_t position, struct answer *answer) {
    uint64_t state, time_ns;
    if (position >= answer->positions || !number(&line, STATE_LOST, &state) ||
        !number(&line, now_ns(), &time_ns) ||
        (answer->count && position <= answer->samples[answer->count - 1].position))
        return false;
    const char *label = text_cut(&line, ' ');
    if (*line && !sample_key_is_valid(line, label))
        return false;
    struct sample *sample = answer_add(answer);
    if (!sample)
        return false;
    sample->position = (uint32_t)position;
    sample->state = *line ? (enum state)state : STATE_LOST;
    sample->time_ns = time_ns;
    text_copy(sample->label, sizeof sample->label, label);
    text_copy(sample->key, sizeof sample->key, line);
    return true;
}

static bool decode_reading(char *line, struct sample *sample) {
    uint64_t id, status, basis;
    int64_t scaled;
    if (!number(&line, SERIES_COUNT - 1, &id) || !number(&line, STATUS_COUNT, &status) ||
        device_series[id].kind == KIND_COMPUTED || sample->readings[id].status)
        return false;
    struct reading reading = {.status = (enum status)status};
    if (status == STATUS_VALUE) {
        if (!text_i64(text_cut(&line, ' '), &scaled))
            return false;
        int64_t whole = scaled / 1000;
        reading.value = scaled % 1000 ? (double)scaled / 1000 : (double)whole;
    } else if (status == STATUS_COUNT) {
        if (device_series[id].kind != KIND_TOTAL || !number(&line, UINT64_MAX, &reading.count) ||
            !number(&line, UINT32_MAX, &basis))
            return false;
        reading.basis = (uint32_t)basis;
    }
    if (!*line)
        sample->readings[id] = reading;
    return !*line;
}

static bool decode_record(char *line, struct answer *answer) {
    const char *record = text_cut(&line, ' ');
    uint64_t first, kind;
    if (!number(&line, MAX_DEVICES, &first))
        return false;
    struct sample *sample = answer->count ? &answer->samples[answer->count - 1] : NULL;
    bool of_sample = sample && sample->position == first;

    if (of_sample && strcmp(record, "r") == 0)
        return decode_reading(line, sample);
    if (strcmp(record, "device") == 0)
        return decode_device(line, first, answer);
    if (of_sample && strcmp(record, "info") == 0 && number(&line, INFO_COUNT - 1, &kind))
        text_printable(sample->info[kind], INFO_SIZE, line);
    else if (of_sample && strcmp(record, "reason") == 0)
        text_printable(sample->reason, REASON_SIZE, line);
    else if (strcmp(record, "fault") == 0 && first <= FAULT_BROKEN) {
        answer->fault.kind = (enum fault_kind)first;
        text_printable(answer->fault.why, WHY_SIZE, line);
    } else if (strcmp(record, "end") == 0)
        answer->bloated = first == 1;
    else
        return false;
    return true;
}

static bool decode_greeting(char *line, struct answer *answer) {
    uint64_t fingerprint, positions;
    if (strcmp(text_cut(&line, ' '), "accel") != 0 || !number(&line, UINT32_MAX, &fingerprint) ||
        fingerprint != FINGERPRINT || !number(&line, MAX_DEVICES, &positions))
        return false;
    answer->positions = (uint32_t)positions;
    return true;
}

bool answer_decode(char *bytes, size_t length, struct answer *answer) {
    bool greeted = false;
    for (char *line = bytes, *end; (end = memchr(line, '\n', length - (size_t)(line - bytes)));
         line = end + 1) {
        *end = '\0';
        bool whole = line + strlen(line) == end;
        if (!greeted && whole && decode_greeting(line, answer))
            greeted = true;
        else if (!greeted || !whole || !decode_record(line, answer))
            answer->rejected++;
    }
    return greeted;
}
