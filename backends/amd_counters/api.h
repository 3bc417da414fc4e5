/* The part of rocprofiler-sdk's interface that is used here, the same from 0.6 (ROCm 6.4) to 1.x.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef uint32_t sdk_status;

enum {
    SDK_SUCCESS = 0,
    SDK_CONTEXT_NOT_FOUND = 2,
    SDK_OUT_OF_RESOURCES = 29,
    SDK_EXCEEDS_HW_LIMIT = 38,
};

enum { SDK_AGENT_INFO_V0 = 1, SDK_COUNTER_INFO_V0 = 1, SDK_AGENT_GPU = 2, SDK_SYNCHRONOUS = 0 };

/* Of a context, agent, buffer, counter or counter set. */
struct sdk_id {
    uint64_t handle;
};

union sdk_user_data {
    uint64_t value;
    void *pointer;
};

/* As long as the oldest library's, since a library refuses a size above its own. */
struct sdk_agent {
    uint64_t size;
    struct sdk_id id;
    uint32_t type;
    uint32_t unused_1[20];
    uint32_t gfx_target_version; /* 90402 for gfx942 */
    uint16_t vendor_id, device_id;
    uint32_t location_id, domain;
    uint32_t unused_2[33];
    const char *name;
    uint64_t unused_3[5];
};

struct sdk_counter_info {
    struct sdk_id id;
    const char *name, *description, *block, *expression;
    uint8_t flags;
};

struct sdk_record {
    uint64_t id;
    double value;
    uint64_t dispatch_id;
    union sdk_user_data user_data;
    struct sdk_id agent;
};

struct sdk_tool {
    size_t size;
    int (*initialize)(void (*finalize)(void), void *data);
    void (*finalize)(void *data);
    void *data;
};

typedef struct sdk_tool *sdk_configure(uint32_t version, const char *runtime_version,
                                       uint32_t priority, void *client);
typedef sdk_status sdk_take_agents(uint32_t version, const void **agents, size_t count, void *data);
typedef sdk_status sdk_take_counters(struct sdk_id agent, struct sdk_id *counters, size_t count,
                                     void *data);
typedef sdk_status sdk_set_config(struct sdk_id context, struct sdk_id config);
typedef void sdk_on_start(struct sdk_id context, struct sdk_id agent, sdk_set_config *set_config,
                          void *data);

/* Each is rocprofiler_NAME. */
// clang-format off
#define SDK_FUNCTIONS(X) \
    X(get_version, uint32_t *major, uint32_t *minor, uint32_t *patch) \
    X(force_configure, sdk_configure *configure) \
    X(query_available_agents, uint32_t version, sdk_take_agents *take, size_t size, void *data) \
    X(create_context, struct sdk_id *context) \
    X(configure_device_counting_service, struct sdk_id context, struct sdk_id buffer, \
      struct sdk_id agent, sdk_on_start *on_start, void *data) \
    X(iterate_agent_supported_counters, struct sdk_id agent, sdk_take_counters *take, void *data) \
    X(query_counter_info, struct sdk_id counter, uint32_t version, void *info) \
    X(create_counter_config, struct sdk_id agent, struct sdk_id *counters, size_t count, \
      struct sdk_id *config) \
    X(destroy_counter_config, struct sdk_id config) \
    X(start_context, struct sdk_id context) \
    X(sample_device_counting_service, struct sdk_id context, union sdk_user_data data, \
      uint32_t flags, struct sdk_record *records, size_t *count) \
    X(query_record_counter_id, uint64_t record, struct sdk_id *counter) \
    X(stop_context, struct sdk_id context)
// clang-format on
