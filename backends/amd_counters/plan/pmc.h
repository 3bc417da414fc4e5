/* Reading rocprof's input files: "pmc:" lines of counters, and the filters after them. */
#pragma once

#include "plugin/schema/text.h"

#define PMC_NAME_SIZE 80
#define PMC_FILTER_SIZE 1024
#define NO_CHANNEL (-1)
#define EVERY_DEVICE (-1)
#define DEVICE_QUALIFIER ":device="

enum filter { FILTER_GPU, FILTER_RANGE, FILTER_KERNEL, FILTER_COUNT };
extern const char *const filter_names[FILTER_COUNT];

struct pmc_place {
    const char *file;
    unsigned line; /* 0 for the file as a whole */
};

struct pmc_counter {
    char name[PMC_NAME_SIZE]; /* without its [n] and its qualifier */
    int channel, device;
    bool starts_line;
    struct pmc_place place;
};

/* Starts zeroed. A mistake costs its word or line and adds a line to `errors`. */
struct pmc {
    size_t count;
    struct pmc_counter *counters; /* as written, with duplicates */
    char filters[FILTER_COUNT][PMC_FILTER_SIZE];
    size_t error_count;
    struct buffer errors; /* the first few */
    struct buffer unread; /* a line for each file of a folder that is not *.txt */
    size_t file_count;
    char **files;
};

/* A file, or the *.txt files of a folder. */
void pmc_read(struct pmc *pmc, const char *path);
/* These change the text, which must end in a NUL after `size` bytes, and keep the file's name. */
void pmc_parse(struct pmc *pmc, const char *file, char *text, size_t size);
void pmc_parse_names(struct pmc *pmc, struct pmc_place place, char *names);

void pmc_error(struct pmc *pmc, struct pmc_place place, const char *format, ...) PRINTF_LIKE(3);
void pmc_free(struct pmc *pmc);
