/* Twenty minutes in the life of three hosts, as the plugin's own code names and computes it, sent
 * through a real collectd and the files in conf/ to Graphite, InfluxDB and Prometheus.
 *
 * Reads are numbered 0 to 120, and are 10 s apart.
 *
 *   host device    model  W    %   °C     GB  process
 *   n1   nvidia0   H100   400  90  70     40  ann python3 slurm_123
 *   n1   nvidia1   H100   100  0   35     10  bob ipykernel slurm_125
 *   n2   nvidia0   A100   300  70  88     30  ann python3 slurm_123
 *   n2   nvidia1   A100   200  50  60     20  cy gmx slurm_124, in reads 66 to 95
 *   n3   amd0..7   MI210  50   10  40..47 1   none
 *
 * Every device runs at 1.5 GHz and receives 1 MB/s over PCIe. n2's nvidia0 is throttled by heat,
 * has 2 uncorrected errors, and is in the state warning at read 80 alone. n2's nvidia1 is lost from
 * read 105. What n2 says of its devices and processes in reads 42 to 53 never arrives.
 *
 * n2's nvidia0 also has Xid 13 at reads 70 and 75, 8 of its 16 PCIe lanes from read 12, a clock of
 * 1.1 GHz from read 36, and a MIG instance. n2's nvidia1 is at its power limit, is braked in reads
 * 60 to 65, loses one of its four links at read 100, and has Xid 79 at read 105. n3's amd1 is reset
 * at read 90.
 *
 * slurm_123 and slurm_125 were allocated their devices, in the account lab. slurm_125 also has n3's
 * amd0, which it does not use. On n3, the add-on backend amd_counters is critical.
 *
 * A fourth host, n4, has sent only its number of devices, and dies after read 3. */
#pragma once

#include "tests/support/receivers.h"

extern struct site {
    long end_s; /* the time of the last read, on a whole minute */
    int web_port;
} site;

/* For a group of tests. It returns once all three stores hold every value. */
int site_setup(void **state);
int site_teardown(void **state);

/* graphite-web's answer, with the clock at end_s. `parameters` has a NAME=VALUE on each line. */
char *site_graphite(const char *path, const char *parameters);
