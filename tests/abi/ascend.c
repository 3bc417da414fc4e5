/* Our libdcmi declarations beside Huawei's: every function's name, the sizes of the replies, and in
 * full the calls that identify a card. */
#include "backends/ascend/api.h"

#include <dcmi_interface_api.h>

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours)
#define SIZE(ours, theirs) SAME(sizeof(struct ours), sizeof(struct theirs))

#define AS_PAIR(name, symbol, symbol_v2, ...) \
    _Static_assert(sizeof &symbol + sizeof &symbol_v2, #name);
#define AS_EXISTENCE(name, symbol, ...) _Static_assert(sizeof &symbol, #name);
NPU_CHIP_FUNCTIONS(AS_PAIR)
NPU_OTHER_FUNCTIONS(AS_EXISTENCE)

SIZE(npu_model, dcmi_chip_info_v2);
SIZE(npu_pci, dcmi_pcie_info_all);
SIZE(npu_die, dcmi_die_id);
SIZE(npu_hbm, dcmi_hbm_info);
SIZE(npu_ddr, dcmi_get_memory_info_stru);
SIZE(npu_process, dcmi_proc_mem_info);
SIZE(npu_pcie_traffic, dcmi_pcie_link_bandwidth_info);
SIZE(npu_hccs_traffic, dcmi_hccs_bandwidth_info);
SIZE(npu_label, dcmi_elabel_info);
SAME(offsetof(struct npu_label, serial), offsetof(struct dcmi_elabel_info, serial_number));
SAME(NPU_FIRMWARE_XLOADER, DCMI_COMPONENT_TYPE_XLOADER);
SAME(NPU_FIRMWARE_IMU, DCMI_COMPONENT_TYPE_IMU);
SAME(NPU_FIRMWARE_HILINK, DCMI_COMPONENT_TYPE_HILINK);

/* A second declaration must agree with the first. Huawei's enums are unsigned. */
int dcmi_get_card_elabel_v2(int, struct dcmi_elabel_info *);
int dcmiv2_get_device_elabel_info(int, struct dcmi_elabel_info *);
int dcmi_get_device_component_static_version(int, int, unsigned, unsigned char *, unsigned);
int dcmiv2_get_device_component_static_version(int, unsigned, unsigned char *, unsigned);
int dcmi_get_device_logic_id(int *, int, int);
int dcmi_get_device_phyid_from_logicid(unsigned, unsigned *);
int dcmiv2_get_chip_phy_id_by_dev_id(int, unsigned *);
