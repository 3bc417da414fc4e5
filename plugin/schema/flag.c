#include "plugin/schema/flag.h"

const struct flag_source flag_sources[FLAG_COUNT] = {
    [FLAG_ECC] = {"ecc", "ECC errors", SERIES_ECC_SINCE_LOAD},
    [FLAG_XID] = {"xid", "Xid", SERIES_XID},
    [FLAG_RESET] = {"reset", "reset", SERIES_RESETS},
    [FLAG_LINK] = {"link_down", "link down", SERIES_LINKS_DOWN},
    [FLAG_PCIE] = {"pcie_narrow", "PCIe", SERIES_PCIE_NARROW},
    [FLAG_BRAKED] = {"braked", "braked", SERIES_THROTTLE_HARDWARE},
    [FLAG_HOT] = {"hot", "too hot", SERIES_THROTTLE_THERMAL},
    [FLAG_STRAGGLER] = {"straggler", "straggler", SERIES_STRAGGLER},
    [FLAG_POWER_CAP] = {"power_cap", "power cap", SERIES_THROTTLE_POWER},
    [FLAG_IDLE] = {"idle", "idle", SERIES_IDLE},
};
