/* The stand-in NVML: the driver's verdicts, the fabric and the far ends of links. */
#include "tests/sim/nvml_sim.h"

nv_result nvmlDeviceGetSramEccErrorStatus(nv_device gpu, nv_sram_errors *errors) {
    ENTER(gpu);
    errors->threshold_exceeded = u32(number(gpu, "sram_exceeded", 0));
    return errors->version != 0x01000068 ? 25 : 0;
}

nv_result nvmlDeviceGetRepairStatus(nv_device gpu, nv_repairs *repairs) {
    ENTER(gpu);
    repairs->channel_pending = u32(number(gpu, "channel_repair", 0));
    repairs->tpc_pending = u32(number(gpu, "tpc_repair", 0));
    return repairs->version != 0x0100000c ? 25 : 0;
}

nv_result nvmlDeviceGetUnrepairableMemoryFlag_v1(nv_device gpu, nv_unrepairable *answer) {
    ENTER(gpu);
    unsigned flag = u32(number(gpu, "unrepairable", 0));
    if (!script_text(gpu->index, "versioned")) {
        answer->flag = flag;
        return 0;
    }
    answer->versioned.flag = flag;
    return answer->versioned.version != 0x01000008 ? 25 : 0;
}

nv_result nvmlDeviceGetGpuFabricInfoV(nv_device gpu, nv_fabric *fabric) {
    ENTER(gpu);
    double item[] = {3, 0, 0xaa};
    sim_item(gpu, "fabric", 0, item, COUNT_OF(item));
    fabric->state = (unsigned char)u32(item[0]);
    fabric->status = u32(item[1]);
    fabric->health = u32(item[2]);
    return fabric->version != 0x02000024 ? 25 : 0;
}

nv_result nvmlDeviceGetGpuFabricInfo(nv_device gpu, nv_fabric_v1 *fabric) {
    ENTER(gpu);
    double item[] = {3, 0};
    sim_item(gpu, "fabric", 0, item, COUNT_OF(item));
    fabric->state = (unsigned char)u32(item[0]);
    fabric->status = u32(item[1]);
    return 0;
}

nv_result nvmlDeviceGetNvLinkRemoteDeviceType(nv_device gpu, unsigned link, unsigned *type) {
    ENTER(gpu);
    if (link >= number(gpu, "links", 18))
        return 2;
    bool down = (uint64_t)number(gpu, "links_down", 0) >> link & 1;
    bool switched = (uint64_t)number(gpu, "switched", 0xfffffffff) >> link & 1;
    *type = u32(switched ? 2 : 0);
    return down || under_mig(gpu) ? 3 : 0;
}
