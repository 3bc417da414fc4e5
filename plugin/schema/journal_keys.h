/* The journal's kinds of record and their keys. The plugin writes them, accel-top reads them, and
 * docs/formats.md is checked against them. */
#pragma once

#include "plugin/schema/series.h"

/* These are bits, so that a key or a reader can name several. */
enum journal_kind {
    JOURNAL_USE = 1 << 0,
    JOURNAL_DEVICE = 1 << 1,
    JOURNAL_EPISODE = 1 << 2,
    JOURNAL_EVENT = 1 << 3,
    JOURNAL_CARD = 1 << 4,
    JOURNAL_STATE = 1 << 5,
    JOURNAL_PROCESS = 1 << 6,
};

#define JOURNAL_KINDS 7
/* The kinds that have `from` and `to`, and those that have `time`. */
#define JOURNAL_SPANS (JOURNAL_USE | JOURNAL_DEVICE | JOURNAL_EPISODE)
#define JOURNAL_MOMENTS (JOURNAL_EVENT | JOURNAL_CARD | JOURNAL_STATE | JOURNAL_PROCESS)
#define JOURNAL_INCIDENTS (JOURNAL_EVENT | JOURNAL_EPISODE)

/* In the order of the bits. */
extern const char *const journal_kind_names[JOURNAL_KINDS];

/* A number is whole and not negative. A level may have a sign and a fraction. */
enum journal_value { VALUE_TEXT, VALUE_TIME, VALUE_NUMBER, VALUE_LEVEL };

/* Name, value, and the kinds that have it. A reader finds the next key soonest if they are written
 * in this order, and `use` and `device` records are most of a journal. */
// clang-format off
#define JOURNAL_KEYS(X) \
    X(host,             TEXT,   JOURNAL_SPANS | JOURNAL_MOMENTS) \
    X(from,             TIME,   JOURNAL_SPANS) \
    X(to,               TIME,   JOURNAL_SPANS) \
    X(writer,           TEXT,   JOURNAL_SPANS | JOURNAL_MOMENTS) \
    X(device,           TEXT,   JOURNAL_SPANS | JOURNAL_MOMENTS) \
    X(part,             TEXT,   JOURNAL_USE) \
    X(uuid,             TEXT,   JOURNAL_DEVICE | JOURNAL_INCIDENTS | JOURNAL_CARD) \
    X(user,             TEXT,   JOURNAL_USE | JOURNAL_INCIDENTS | JOURNAL_PROCESS) \
    X(job,              TEXT,   JOURNAL_USE | JOURNAL_INCIDENTS | JOURNAL_PROCESS) \
    X(run,              TIME,   JOURNAL_USE) \
    X(uid,              NUMBER, JOURNAL_USE) \
    X(account,          TEXT,   JOURNAL_USE) \
    X(cluster,          TEXT,   JOURNAL_USE) \
    X(partition,        TEXT,   JOURNAL_USE) \
    X(name,             TEXT,   JOURNAL_USE) \
    X(seen_ms,          NUMBER, JOURNAL_DEVICE) \
    X(energy_mj,        NUMBER, JOURNAL_USE) \
    X(allocated_ms,     NUMBER, JOURNAL_USE | JOURNAL_DEVICE) \
    X(held_ms,          NUMBER, JOURNAL_USE | JOURNAL_DEVICE) \
    X(busy_ms,          NUMBER, JOURNAL_USE | JOURNAL_DEVICE) \
    X(peak_memory,      NUMBER, JOURNAL_USE) \
    X(state,            NUMBER, JOURNAL_DEVICE | JOURNAL_STATE) \
    X(unfit_ms,         NUMBER, JOURNAL_DEVICE) \
    X(throttled_ms,     NUMBER, JOURNAL_DEVICE) \
    X(peak_temperature, NUMBER, JOURNAL_DEVICE) \
    X(ecc_corrected,    NUMBER, JOURNAL_DEVICE) \
    X(ecc_uncorrected,  NUMBER, JOURNAL_DEVICE) \
    X(idle_since,       TIME,   JOURNAL_USE) \
    X(time,             TIME,   JOURNAL_MOMENTS) \
    X(interval,         LEVEL,  JOURNAL_STATE) \
    X(backend,          TEXT,   JOURNAL_EVENT | JOURNAL_STATE) \
    X(type,             TEXT,   JOURNAL_INCIDENTS) \
    X(code,             LEVEL,  JOURNAL_INCIDENTS) \
    X(severity,         TEXT,   JOURNAL_EVENT) \
    X(pid,              NUMBER, JOURNAL_EVENT | JOURNAL_PROCESS) \
    X(text,             TEXT,   JOURNAL_INCIDENTS) \
    X(reason,           TEXT,   JOURNAL_STATE) \
    X(utilization,      LEVEL,  JOURNAL_STATE) \
    X(power,            LEVEL,  JOURNAL_STATE) \
    X(command,          TEXT,   JOURNAL_PROCESS) \
    X(count,            NUMBER, JOURNAL_EVENT | JOURNAL_PROCESS) \
    X(memory,           NUMBER, JOURNAL_STATE | JOURNAL_PROCESS) \
    X(memory_total,     NUMBER, JOURNAL_STATE) \
    X(temperature,      LEVEL,  JOURNAL_STATE) \
    X(pcie_width,       NUMBER, JOURNAL_STATE) \
    X(processes,        NUMBER, JOURNAL_STATE) \
    X(allocations,      NUMBER, JOURNAL_STATE) \
    X(xid,              NUMBER, JOURNAL_STATE) \
    X(flags,            TEXT,   JOURNAL_STATE) \
    X(model,            TEXT,   JOURNAL_CARD) \
    X(serial,           TEXT,   JOURNAL_CARD) \
    X(bus,              TEXT,   JOURNAL_CARD) \
    X(firmware,         TEXT,   JOURNAL_CARD) \
    X(driver,           TEXT,   JOURNAL_CARD)

/* The keys of a device's `state` record that repeat a series. */
#define JOURNAL_LEVELS(X) \
    X(utilization,  SERIES_UTILIZATION) \
    X(power,        SERIES_POWER) \
    X(memory,       SERIES_MEMORY_USED) \
    X(memory_total, SERIES_MEMORY_TOTAL) \
    X(temperature,  SERIES_TEMP_CORE) \
    X(pcie_width,   SERIES_PCIE_WIDTH) \
    X(processes,    SERIES_PROCESSES) \
    X(allocations,  SERIES_ALLOCATIONS) \
    X(xid,          SERIES_XID_LAST)
// clang-format on

#define AS_KEY_ID(name, ...) KEY_##name,
enum journal_key { JOURNAL_KEYS(AS_KEY_ID) JOURNAL_KEY_COUNT };

extern const char *const journal_key_names[JOURNAL_KEY_COUNT];
