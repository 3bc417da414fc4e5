/* The ascend backend on its stand-ins, by either of its two sources. */
#pragma once

#include "tests/support/probe.h"

#define NPU_MIB 0x1p20
#define NO_LIBRARY "Library=/nonexistent/libdcmi.so"

#define VALUE(sample, id) reading_of(sample, SERIES_##id)
#define STATUS(sample, id) ((sample)->readings[SERIES_##id].status)

extern const char *const npu_families[8];

/* Each starts a fresh probe on this script, and gives its first answer. */
const struct answer *npus_by_library(const char *words);
const struct answer *npus_by_command(const char *words);
/* The same, with `text` as what `npu-smi info` prints and no sub-command supported. */
const struct answer *npus_from_table(const char *text);

/* A copy that outlives the next read, without its processes. */
struct sample npu_copy(const struct answer *answer, size_t index);
/* The names of the series whose readings differ, in the table's order and a space after each. */
char *npu_differences(const struct sample *a, const struct sample *b);
/* `text` with the first `part`, which it must have, replaced. */
char *npu_edit(const char *text, const char *part, const char *replacement);
