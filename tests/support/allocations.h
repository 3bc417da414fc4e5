/* Allocations of two NVIDIA GPUs, as a probe's answer has them. */
#pragma once

#include "tests/support/nvidia.h"

#define SCOPE "/system.slice/slurmstepd.scope"
#define UUID_0 "GPU-0000003b-1111-2222-3333-444444444444"
#define UUID_1 "GPU-0000003c-1111-2222-3333-444444444444"

extern const struct answer *last_answer;
extern char *notices; /* of all reads since open_gpus */

/* Starts a probe. `words` are for the stand-in's script. */
void open_gpus(const char *words);
/* Writes a file of carol's in AllocationDir. */
void give(const char *job, const char *devices);
void make_cgroup(const char *path);
void describe_gpu(int index, int minor, const char *uuid);

/* Reads, and gives "0:slurm_1 1/mig2:slurm_2 ". */
char *given(void);
/* The same for those that had ended in that read. */
char *ended(void);
