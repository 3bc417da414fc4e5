#include "plugin/schema/record.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool answer_complete(const char *bytes, size_t length) {
    return length >= 7 && memcmp(bytes + length - 7, "\nend ", 5) == 0 && bytes[length - 1] == '\n';
}

static bool number(char **line, uint64_t max, uint64_t *value) {
    return text_u64(text_cut(line, ' '), max, value);
}

static bool signed_number(char **line, int64_t *value) {
    return text_i64(text_cut(line, ' '), value);
}

static bool decode_device(char *line, uint64_t position, const struct sample *last,
                          struct answer *answer) {
    uint64_t state, time_ns;
    if (position >= answer->positions || !number(&line, STATE_LOST, &state) ||
        !number(&line, now_ns(), &time_ns) || (last && position <= last->position))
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

/* Whole numbers stay exact, however large. */
static double from_thousandths(int64_t scaled) {
    int64_t whole = scaled / 1000;
    return scaled % 1000 ? (double)scaled / 1000 : (double)whole;
}

static bool decode_reading(char *line, struct sample *sample) {
    uint64_t id, status, basis;
    int64_t scaled;
    if (!number(&line, SERIES_COUNT - 1, &id) || !number(&line, STATUS_COUNT, &status) ||
        device_series[id].kind == KIND_COMPUTED || sample->readings[id].status)
        return false;
    struct reading reading = {.status = (enum status)status};
    if (status == STATUS_VALUE) {
        if (!signed_number(&line, &scaled))
            return false;
        reading.value = from_thousandths(scaled);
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

static bool decode_info(char *line, struct sample *device) {
    uint64_t kind;
    if (!number(&line, INFO_COUNT - 1, &kind))
        return false;
    struct sample *whose = device->part_count ? &device->parts[device->part_count - 1] : device;
    text_printable(whose->info[kind], INFO_SIZE, line);
    return true;
}

static bool decode_reason(char *line, struct sample *device) {
    text_printable(device->reason, REASON_SIZE, line);
    return true;
}

static bool decode_meter(char *line, struct sample *device) {
    text_printable(device->meter, KEY_SIZE, line);
    return true;
}

static bool decode_links(char *line, struct sample *device) {
    struct links links;
    uint64_t basis, wired;
    if (!number(&line, UINT64_MAX, &links.up) || !number(&line, UINT64_MAX, &links.down) ||
        !number(&line, UINT64_MAX, &links.switched) || !number(&line, UINT32_MAX, &basis) ||
        !number(&line, 1, &wired) || *line || links.up & links.down)
        return false;
    links.basis = (uint32_t)basis;
    links.wired = wired;
    device->links = links;
    return true;
}

static bool decode_traits(char *line, struct sample *device) {
    uint64_t shares_memory, rated_mw, in_hive, reset_call;
    if (!number(&line, 1, &shares_memory) || !number(&line, UINT32_MAX, &rated_mw) ||
        !number(&line, 1, &in_hive) || !number(&line, RESET_CALL_MADE, &reset_call) || *line)
        return false;
    device->shares_memory = shares_memory;
    device->rated_w = (double)rated_mw / 1000;
    device->in_hive = in_hive;
    device->reset_call = (enum reset_call)reset_call;
    return true;
}

static bool decode_finding(char *line, struct sample *device) {
    uint64_t kind, presence, state = STATE_OK, after_s = 0;
    if (!number(&line, FINDING_KINDS - 1, &kind) || !number(&line, PRESENCE_PRESENT, &presence))
        return false;
    bool sound = !*line;
    if (presence == PRESENCE_PRESENT)
        sound = number(&line, STATE_CRITICAL, &state) && state >= STATE_WARNING &&
                number(&line, UINT32_MAX, &after_s) && *line;
    if (!sound)
        return false;
    struct finding *finding = &device->findings[kind];
    *finding = (struct finding){(enum presence)presence, (enum state)state, (uint32_t)after_s, ""};
    text_printable(finding->reason, REASON_SIZE, line);
    return true;
}

static bool decode_part(char *line, struct sample *device) {
    const char *name = text_cut(&line, ' ');
    uint64_t state, time_ns, share;
    if (!sample_part_is_valid(name) || !number(&line, STATE_LOST, &state) ||
        !number(&line, now_ns(), &time_ns) || !number(&line, 100000, &share) || *line)
        return false;
    for (size_t i = 0; i < device->part_count; i++)
        if (strcmp(device->parts[i].part, name) == 0)
            return false;
    struct sample *part = sample_add_part(device);
    if (!part)
        return false;
    text_copy(part->part, PART_SIZE, name);
    part->state = (enum state)state;
    part->time_ns = time_ns;
    part->share = (double)share / 100000;
    return true;
}

static bool figure(char **line, double *value) {
    int64_t scaled;
    if (!signed_number(line, &scaled))
        return false;
    *value = scaled == -1 ? (double)NAN : from_thousandths(scaled);
    return true;
}

static bool name(char **line, char *text, size_t size) {
    const char *word = text_cut(line, ' ');
    text_printable(text, size, word + (*word == ':'));
    return *word == ':';
}

static bool true_name(char **line, char text[TRUE_NAME_SIZE]) {
    const char *word = text_cut(line, ' ');
    return *word == ':' && true_name_decode(text, word + 1);
}

static bool decode_identity(char *line, struct process *process) {
    uint64_t uid;
    if (!number(&line, UINT32_MAX, &uid) || !true_name(&line, process->user) ||
        !name(&line, process->job, sizeof process->job) ||
        !name(&line, process->command, sizeof process->command))
        return false;
    process->uid = (uint32_t)uid;
    if (!*line)
        return true;
    return name(&line, process->pod, sizeof process->pod) && *process->pod &&
           true_name(&line, process->pod_namespace) && true_name(&line, process->pod_name) &&
           !*line;
}

/* What a damaged record used goes to an unknown process, not to its neighbours. */
static bool decode_process(char *line, struct sample *device) {
    struct process read = {0}, *process = sample_add_process(device);
    uint64_t pid = 0;
    int64_t part = NO_PART;
    bool sound = number(&line, UINT32_MAX, &pid) && signed_number(&line, &part) &&
                 part >= NO_PART && part < (int64_t)device->part_count &&
                 figure(&line, &read.memory) && figure(&line, &read.utilization);
    read.identified = *line;
    if (sound && read.identified)
        sound = decode_identity(line, &read);
    read.pid = (uint32_t)pid;
    read.part = (int32_t)part;
    if (process)
        *process = sound ? read : (struct process){0, NO_PART, NAN, NAN, .identified = false};
    return process && sound;
}

static bool decode_listed(char *line, struct sample *device) {
    return !device->listed_ms && text_u64(line, INT64_MAX, &device->listed_ms);
}

static bool decode_allocation(char *line, struct sample *device) {
    struct allocation read = {0};
    int64_t part, uid;
    uint64_t share;
    if (!signed_number(&line, &part) || part < NO_PART || part >= (int64_t)device->part_count ||
        !number(&line, INT64_MAX, &read.since_ms) ||
        !number(&line, device->listed_ms, &read.until_ms) ||
        (read.until_ms && read.until_ms < read.since_ms) || !number(&line, WHOLE_SHARE, &share) ||
        !share || !signed_number(&line, &uid) || uid < UID_PENDING || uid > UINT32_MAX ||
        !name(&line, read.job, sizeof read.job) || !*read.job)
        return false;
    char *const names[] = {read.user, read.account, read.cluster, read.partition, read.name};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!true_name(&line, names[i]))
            return false;
    if (*line)
        return false;
    read.part = (int32_t)part;
    read.share = (double)share / WHOLE_SHARE;
    read.has_uid = uid >= 0;
    read.uid_pending = uid == UID_PENDING;
    read.uid = read.has_uid ? (uint32_t)uid : 0;
    struct allocation *added =
        read.until_ms ? sample_add_ended(device) : sample_add_allocation(device);
    if (added)
        *added = read;
    return added;
}

static bool decode_counter(char *line, struct sample *device) {
    struct counter read, *counter;
    uint64_t reads, bits;
    if (!number(&line, UINT16_MAX, &reads) || !reads || !number(&line, UINT64_MAX, &bits) ||
        !name(&line, read.name, sizeof read.name) || !*read.name || *line ||
        !(counter = sample_add_counter(device)))
        return false;
    read.reads = (uint32_t)reads;
    memcpy(&read.value, &bits, sizeof bits);
    *counter = read;
    return true;
}

static const struct {
    const char *name;
    bool (*decode)(char *line, struct sample *device);
} device_records[] = {
    {"info", decode_info},       {"process", decode_process}, {"part", decode_part},
    {"meter", decode_meter},     {"reason", decode_reason},   {"counter", decode_counter},
    {"links", decode_links},     {"traits", decode_traits},   {"allocation", decode_allocation},
    {"finding", decode_finding}, {"listed", decode_listed}};

static bool decode_record(char *line, struct answer *answer) {
    const char *record = text_cut(&line, ' ');
    uint64_t first;
    if (!number(&line, UINT32_MAX, &first))
        return false;
    struct sample *device = answer->count ? &answer->samples[answer->count - 1] : NULL;
    size_t part = first / MAX_DEVICES;
    if (strcmp(record, "r") == 0)
        return device && device->position == first % MAX_DEVICES &&
               (!part || part == device->part_count) &&
               decode_reading(line, part ? &device->parts[part - 1] : device);
    for (size_t i = 0; device && device->position == first && i < COUNT_OF(device_records); i++)
        if (strcmp(record, device_records[i].name) == 0)
            return device_records[i].decode(line, device);

    if (strcmp(record, "device") == 0)
        return decode_device(line, first, device, answer);
    if (strcmp(record, "fault") == 0 && first <= FAULT_EMPTY) {
        answer->fault.kind = (enum fault_kind)first;
        text_printable(answer->fault.why, WHY_SIZE, line);
        return true;
    }
    if (strcmp(record, "notice") == 0) {
        buffer_format(&answer->notices, "%s\n", line);
        return true;
    }
    bool end = strcmp(record, "end") == 0 && first < 4;
    answer->bloated |= end && first & 1;
    answer->partial |= end && first & 2;
    return end;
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
    bool greeted = false, has_nul = memchr(bytes, '\0', length);
    for (char *line = bytes, *end; (end = memchr(line, '\n', length - (size_t)(line - bytes)));
         line = end + 1) {
        *end = '\0';
        bool whole = !has_nul || line + strlen(line) == end;
        if (!greeted && whole && decode_greeting(line, answer))
            greeted = true;
        else if (!greeted || !whole || !decode_record(line, answer))
            answer->rejected++;
    }
    return greeted;
}
