/* The state file's records of the faults of devices and backends. */
#pragma once

#include "plugin/health/history.h"

void faults_encode_device(const struct device_health *health, const char *backend, const char *key,
                          struct buffer *out);
void faults_encode_backend(const struct backend_health *health, const char *backend,
                           struct buffer *out);

/* Both pass over a record of another kind. */
void faults_decode_device(const char *record, const char *named, bool same_boot,
                          struct device_health *health);
/* Its records hold only for the boot in which they were written. */
void faults_decode_backend(const char *record, const char *named, struct backend_health *health);
