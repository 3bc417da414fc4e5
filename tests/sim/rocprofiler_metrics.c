#include "tests/sim/rocprofiler_metrics.h"

#include "plugin/schema/text.h"
#include "tests/sim/script.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
// clang-format off
#define BASIC(block, name, event) {#block "_" #name, #block, "", event}
#define DERIVED(name, expression) {#name, "", expression, 0}
// clang-format on

static const struct metric own[] = {
    BASIC(GRBM, COUNT, 800),
    BASIC(GRBM, GUI_ACTIVE, 600),
    BASIC(GRBM, SPI_BUSY, 200),
    BASIC(SQ, WAVES, 4),
    BASIC(SQ, WAVE_CYCLES, 9000),
    BASIC(SQ, LEVEL_WAVES, 5),
    BASIC(SQ, INST_LEVEL_VMEM, 6),
    BASIC(SQ, ACCUM_PREV_HIRES, 7),
    BASIC(SQ, INSTS_VMEM, 2),
    BASIC(SQ, INSTS_VALU, 10),
    BASIC(SQ, INSTS_SALU, 11),
    BASIC(SQ, INSTS_SMEM, 12),
    BASIC(SQ, INSTS_LDS, 13),
    BASIC(SQ, INSTS_FLAT, 14),
    BASIC(TA, TA_BUSY, 15),
    BASIC(TA, FLAT_WAVEFRONTS, 16),
    BASIC(TA, BUFFER_WAVEFRONTS, 17),
    BASIC(TA, TOTAL_WAVEFRONTS, 18),
    BASIC(TA, FLAT_READ_WAVEFRONTS, 19),
    BASIC(TCC, HIT, 30),
    BASIC(TCC, MISS, 10),
    BASIC(GL2C, HIT, 20),
    BASIC(GL2C, MISS, 21),
    DERIVED(simd_count, ""),
    DERIVED(SIMD_NUM, "simd_count"),
    DERIVED(TCC_HIT_sum, "reduce(TCC_HIT,sum)"),
    DERIVED(TA_BUSY_avr, "reduce(TA_TA_BUSY,avr)"),
    DERIVED(GPU_UTIL, "100*reduce(GRBM_GUI_ACTIVE,max)/reduce(GRBM_COUNT,max)"),
    DERIVED(SpiUtil, "100*reduce(GRBM_SPI_BUSY,max)/reduce(GRBM_GUI_ACTIVE,max)"),
    DERIVED(L2CacheHit, "100*TCC_HIT_sum/(TCC_HIT_sum + reduce(TCC_MISS,sum))"),
    DERIVED(HitsPerMiss, "TCC_HIT/TCC_MISS"),
    DERIVED(ValuOps, "SQ_INSTS_VALU*64"),
    DERIVED(ValuOpsPerCycle, "ValuOps/reduce(GRBM_COUNT,max)"),
    DERIVED(VmemLatency,
            "reduce(accumulate(SQ_INST_LEVEL_VMEM, HIGH_RES),sum)/reduce(SQ_INSTS_VMEM,sum)"),
    DERIVED(WavesFine, "reduce(accumulate(SQ_LEVEL_WAVES, HIGH_RES),sum)/reduce(GRBM_COUNT,max)"),
    DERIVED(WavesCoarse, "reduce(accumulate(SQ_LEVEL_WAVES, LOW_RES),sum)/reduce(GRBM_COUNT,max)"),
    DERIVED(ThreeOfTA, "TA_TA_BUSY+TA_FLAT_WAVEFRONTS+TA_BUFFER_WAVEFRONTS"),
};

struct metric metrics[MAX_METRICS];
size_t metric_count;

void metrics_load(const char *path, const char *arch) {
    static char text[1 << 18];
    FILE *file = path ? fopen(path, "re") : NULL;
    if (!file) {
        memcpy(metrics, own, sizeof own);
        metric_count = COUNT_OF(own);
        return;
    }
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    for (char *rest = text; *rest && metric_count < MAX_METRICS;) {
        char *row = text_cut(&rest, '\n');
        if (strcmp(text_cut(&row, '\t'), arch) != 0)
            continue;
        struct metric *metric = &metrics[metric_count++];
        metric->name = text_cut(&row, '\t');
        metric->block = text_cut(&row, '\t');
        metric->event = fmax(1, strtod(text_cut(&row, '\t'), NULL));
        metric->expression = row;
    }
}

static struct {
    struct values values[16];
    char operators[64]; /* with ( for a bracket or a call */
    size_t value_count, operator_count;
} stack;

static struct values *push(size_t count, double value) {
    struct values *top = &stack.values[stack.value_count++];
    top->count = count;
    for (size_t i = 0; i < count; i++)
        top->at[i] = value;
    return top;
}

/* As in the SDK, a single value is applied to every instance, and x / 0 is 0. */
static void apply(char sign) {
    const struct values *right = &stack.values[--stack.value_count];
    struct values *left = &stack.values[stack.value_count - 1];
    for (; left->count < right->count; left->count++)
        left->at[left->count] = left->at[0];
    for (size_t i = 0; i < left->count; i++) {
        double a = left->at[i], b = right->at[i % right->count];
        left->at[i] = sign == '+'   ? a + b
                      : sign == '-' ? a - b
                      : sign == '*' ? a * b
                      : b == 0      ? 0
                                    : a / b;
    }
}

static void apply_all(const char *signs) {
    while (stack.operator_count && strchr(signs, stack.operators[stack.operator_count - 1]))
        apply(stack.operators[--stack.operator_count]);
}

static void reduce(const char *how) {
    struct values *top = &stack.values[stack.value_count - 1];
    for (size_t i = 1; i < top->count; i++)
        top->at[0] = text_starts(how, "max")   ? fmax(top->at[0], top->at[i])
                     : text_starts(how, "min") ? fmin(top->at[0], top->at[i])
                                               : top->at[0] + top->at[i];
    top->at[0] /= text_starts(how, "avr") ? (double)top->count : 1;
    top->count = 1;
}

static void push_basic(const struct metric *metric, double scale) {
    size_t count = strcmp(metric->block, "GRBM") == 0 ? 8
                   : strcmp(metric->block, "SQ") == 0 ? 32
                   : strcmp(metric->block, "TCC") == 0
                       ? (size_t)script_number(NO_DEVICE, "channels", 128)
                       : 16;
    struct values *top = push(count, metric->event * 1000 * scale);
    for (size_t i = 1; i < count; i += 2)
        top->at[i] *= 2;
}

static const struct metric *find(const char *name, size_t length) {
    for (size_t i = 0; i < metric_count; i++)
        if (strlen(metrics[i].name) == length && strncmp(metrics[i].name, name, length) == 0)
            return &metrics[i];
    return NULL;
}

/* Takes a word off the front of `text`; a derived name is replaced by its expression. */
static char *take_word(char *text, double scale, unsigned char *used) {
    size_t length = strspn(text, NAME_BYTES);
    const struct metric *metric = find(text, length);
    char *rest = text + length;
    if (metric && *metric->expression) {
        size_t size = strlen(metric->expression);
        *--rest = ')';
        rest = memcpy(rest - size, metric->expression, size);
        *--rest = '(';
    } else if (metric && *metric->block) {
        int use = text_starts(rest, ", HIGH_RES")  ? USED_HIGH_RES
                  : text_starts(rest, ", LOW_RES") ? USED_LOW_RES
                                                   : USED_PLAIN;
        used[metric - metrics] |= (unsigned char)use;
        push_basic(metric, use == USED_PLAIN ? scale : 100 * scale);
        rest += use == USED_PLAIN ? 0 : strcspn(rest, ")");
    } else if (*rest != '(') /* a number, or a property of the GPU */
        push(1, *text <= '9' ? strtod(text, NULL) : text_starts(text, "simd_count") ? 1216 : 4);
    return rest;
}

const struct values *metric_evaluate(size_t metric, int gpu, double seconds, unsigned char *used) {
    static char room[8192];
    char *text = room + sizeof room - 128;
    text_copy(text, 128, metrics[metric].name);
    stack.value_count = stack.operator_count = 0;
    while (*text) {
        if (strchr(NAME_BYTES, *text)) {
            text = take_word(text, (gpu + 1) * seconds, used);
            continue;
        }
        char sign = *text++;
        if (sign != '(' && sign != ' ')
            apply_all(sign == '*' || sign == '/' ? "*/" : "*/+-");
        if (sign == ',') {
            reduce(text + strspn(text, " "));
            text += strcspn(text, ")");
        } else if (sign == ')')
            stack.operator_count--;
        else if (sign != ' ')
            stack.operators[stack.operator_count++] = sign;
    }
    return stack.values;
}
