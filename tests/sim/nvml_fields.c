/* The stand-in NVML: field values. */
#include "tests/sim/nvml_sim.h"

static nv_result give(bool supported, double figure, double *value) {
    *value = supported ? figure : 0;
    return supported ? 0 : 3;
}

/* A switch, so that only the field that is asked for is worked out. */
#define FIELD(id, supported, figure) \
    case id:                         \
        return give(supported, figure, value);

/* NVML_SUCCESS, or the code for this field. */
static nv_result field_value(nv_device gpu, const nv_field *field, double *value) {
    unsigned links = (unsigned)number(gpu, "links", 18);
    nv_result result;
    if (sim_override(gpu, "field", field->id, &result, value))
        return result;
    switch (field->id) {
        FIELD(3, true, 3)
        FIELD(4, true, 0)
        FIELD(74, true, 5e9)
        FIELD(75, true, 0)
        FIELD(82, true, temperature(gpu) + 5)
        FIELD(83, true, sim_energy_mj(gpu))
        FIELD(91, true, links)
        FIELD(94, true, 7)
#ifndef OLD_DRIVER
        FIELD(138, links && field->scope == UINT32_MAX, 1000 * script_time())
        FIELD(139, links && field->scope == UINT32_MAX, 2000 * script_time())
        FIELD(142, true, 2)
        FIELD(143, true, 1)
    case 144:
        FIELD(145, true, 0)
        FIELD(161, field->scope < links, 1)
        FIELD(162, field->scope < links, 0)
        FIELD(163, field->scope < links, 2)
        FIELD(185, true, sim_sampled_mw(gpu))
        FIELD(186, true, sim_sampled_mw(gpu) + 1000)
        FIELD(190, true, 1000 * number(gpu, "limit", 700))
        FIELD(230, true, 0)
#endif
    default:
        return field->id > 200 ? 2 : 3;
    }
}

nv_result nvmlDeviceGetFieldValues(nv_device gpu, int count, nv_field *fields) {
    ENTER(gpu);
    for (nv_field *field = fields; field < fields + count; field++) {
        double value = 0;
        field->result = field_value(gpu, field, &value);
        /* A narrow value leaves the rest of the union as it was. */
        field->value.u64 = 0x5a5a5a5a5a5a5a5a;
        field->type =
            field->id == 82 || field->id == 91 || (field->id >= 185 && field->id <= 190) ? 1 : 3;
        if (field->type == 1)
            field->value.u32 = u32(value);
        else
            field->value.u64 = u64(value);
    }
    return 0;
}
