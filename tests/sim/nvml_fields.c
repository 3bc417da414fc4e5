/* The stand-in NVML: field values. */
#include "tests/sim/nvml_sim.h"

#include <limits.h>
#include <stdio.h>

static nv_result give(bool supported, double figure, double *value) {
    *value = supported ? figure : 0;
    return supported ? 0 : 3;
}

/* A switch, so that only the field that is asked for is worked out. */
#define FIELD(id, supported, figure) \
    case id:                         \
        return give(supported, figure, value);

static bool is_nvlink_5(const nv_field *field) {
    return field->id >= 201 && field->id <= 225;
}

#ifndef OLD_DRIVER
static double link_state(nv_device gpu, unsigned link) {
    if ((uint64_t)number(gpu, "links_down", 0) >> link % 64 & 1)
        return 0;
    return (uint64_t)number(gpu, "links_asleep", 0) >> link % 64 & 1 ? 2 : 1;
}
#endif

/* NVML_SUCCESS, or the code for this field. */
static nv_result field_value(nv_device gpu, const nv_field *field, double *value) {
    unsigned links = (unsigned)number(gpu, "links", 18);
    nv_result result;
    if ((field->id == 82 || field->id == 185 || field->id == 186) && script_text(gpu->index, "err"))
        return 999;
    if ((field->id == 185 || field->id == 186) && field->scope == 1)
        return give(script_text(gpu->index, "module"), 1000 * number(gpu, "module", 0), value);
    if (sim_override(gpu, "field", field->id, &result, value)) {
        if (is_nvlink_5(field) && field->scope == UINT32_MAX) /* the script gives one link's */
            *value *= links;
        return result;
    }
    switch (field->id) {
        FIELD(3, true, unless_reset(gpu, 3))
        FIELD(4, true, 0)
        FIELD(74, true, unless_reset(gpu, 5e9))
        FIELD(75, true, 0)
        FIELD(82, true, temperature(gpu) + 5)
        FIELD(83, true, sim_energy_mj(gpu))
        FIELD(91, true, links)
        FIELD(94, true, unless_reset(gpu, 7))
#ifndef OLD_DRIVER
        FIELD(138, links && field->scope == UINT32_MAX, 1000 * uptime_s(gpu))
        FIELD(139, links && field->scope == UINT32_MAX, 2000 * uptime_s(gpu))
        FIELD(142, true, 2)
        FIELD(143, true, 1)
    case 144:
        FIELD(145, true, 0)
        FIELD(161, field->scope < links, 1)
        FIELD(162, field->scope < links, 0)
        FIELD(163, field->scope < links, 2)
        FIELD(165, field->scope < links && !under_mig(gpu), link_state(gpu, field->scope))
        FIELD(185, true, sim_sampled_mw(gpu))
        FIELD(186, true, sim_sampled_mw(gpu) + 1000)
        FIELD(190, true, 1000 * number(gpu, "limit", 700))
    case 230:
    case 269:
    case 270:
        FIELD(271, true, 0)
#endif
    default:
        return field->id > 200 ? 2 : 3;
    }
}

static void add_to_tally(int count) {
    char path[PATH_MAX];
    const char *script = getenv("SIM_SCRIPT");
    FILE *file =
        script && text_format(path, sizeof path, "%s.entries", script) ? fopen(path, "ae") : NULL;
    if (file) {
        fprintf(file, "%d\n", count);
        fclose(file);
    }
}

static bool is_spoilt(nv_device gpu, int count, const nv_field *fields) {
    bool ecc = false, nvlink_5 = false;
    for (int i = 0; i < count; i++) {
        ecc |= fields[i].id == 3;
        nvlink_5 |= is_nvlink_5(&fields[i]);
    }
    return ecc && nvlink_5 && script_text(gpu->index, "gb200");
}

nv_result nvmlDeviceGetFieldValues(nv_device gpu, int count, nv_field *fields) {
    ENTER(gpu);
    if (script_text(gpu->index, "tally"))
        add_to_tally(count);
    bool spoilt = is_spoilt(gpu, count, fields), typed = !script_text(gpu->index, "untyped");
    for (nv_field *field = fields; field < fields + count; field++) {
        double value = 0;
        bool narrow = field->id == 82 || field->id == 91 || field->id == 165 ||
                      (field->id >= 185 && field->id <= 190);
        field->result = spoilt ? 3 : field_value(gpu, field, &value);
        if (typed) {
            field->type = narrow ? 1 : 3;
            /* A narrow value leaves the rest of the union as it was. */
            field->value.u64 = 0x5a5a5a5a5a5a5a5a;
        }
        if (narrow)
            field->value.u32 = u32(value);
        else
            field->value.u64 = u64(value);
    }
    return 0;
}
