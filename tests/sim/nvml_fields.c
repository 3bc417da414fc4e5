/* The stand-in NVML: field values. */
#include "tests/sim/nvml_sim.h"

/* NVML_SUCCESS, or the code for this field. */
static nv_result field_value(nv_device gpu, const nv_field *field, double *value) {
    unsigned links = (unsigned)number(gpu, "links", 18);
    const struct {
        unsigned id;
        bool supported;
        double value;
    } known[] = {
        {3, true, 3},
        {4, true, 0},
        {74, true, 5e9},
        {75, true, 0},
        {82, true, temperature(gpu) + 5},
        {83, true, sim_energy_mj(gpu)},
        {91, true, links},
        {94, true, 7},
#ifndef OLD_DRIVER
        {138, links && field->scope == UINT32_MAX, 1000 * script_time()},
        {139, links && field->scope == UINT32_MAX, 2000 * script_time()},
        {142, true, 2},
        {143, true, 1},
        {144, true, 0},
        {145, true, 0},
        {161, field->scope < links, 1},
        {162, field->scope < links, 0},
        {163, field->scope < links, 2},
        {185, true, sim_sampled_mw(gpu)},
        {186, true, sim_sampled_mw(gpu) + 1000},
        {190, true, 1000 * number(gpu, "limit", 700)},
        {230, true, 0},
#endif
    };
    nv_result result;
    if (sim_override(gpu, "field", field->id, &result, value))
        return result;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].id == field->id && known[i].supported) {
            *value = known[i].value;
            return 0;
        }
    return field->id > 200 ? 2 : 3;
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
