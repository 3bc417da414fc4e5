/* accel-probe plan: the command line. */
#include "backends/amd_counters/plan/plan.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PROGRAM "accel-probe plan: "

static const char usage[] =
    "Usage: accel-probe plan --arch ARCH [--blocks LIST] FILE|DIR...\n"
    "Pack the AMD hardware counters of pmc: files into passes, and print a rocprof input file.\n"
    "\n"
    "  --arch ARCH    gfx900, gfx906, gfx908, gfx90a, gfx940, gfx941, gfx942, gfx950,\n"
    "                 or vega10, mi50, mi100, mi200, mi300\n"
    "  --blocks LIST  keep only the counters of these blocks, such as SQ,TCC\n"
    "\n"
    "A DIR stands for its *.txt files.\n"
    "Exit status: 0 for a plan, 1 for bad or empty input, 2 for wrong usage.\n";

static int refuse(const char *why) {
    fprintf(stderr, PROGRAM "%s\n", why);
    return 2;
}

static int refuse_name(const char *kind, const char *name, void (*list_all)(char *, size_t)) {
    char list[256];
    list_all(list, sizeof list);
    fprintf(stderr, PROGRAM "no %s \"%s\"; there are %s\n", kind, name, list);
    return 2;
}

/* Gives the first name that is no block, or NULL. */
static const char *add_blocks(char *list, unsigned *wanted) {
    do {
        const char *name = text_cut(&list, ',');
        name += strspn(name, " ");
        if (block_find(name) == BLOCK_COUNT)
            return name;
        *wanted |= 1U << block_find(name);
    } while (*list);
    return NULL;
}

static const char *plural(size_t count, const char *ending) {
    return count == 1 ? "" : ending;
}

static int show(const struct plan *plan, const struct arch *arch) {
    if (plan->left_out)
        fprintf(stderr, "--blocks left out %zu counter%s\n", plan->left_out,
                plural(plan->left_out, "s"));
    if (!plan->counters) {
        fputs(PROGRAM "no counters to plan; they go on lines that start with pmc:\n", stderr);
        return 1;
    }
    if (!buffer_write(&plan->text, STDOUT_FILENO)) {
        fprintf(stderr, PROGRAM "cannot write the plan: %s\n", strerror(errno));
        return 1;
    }
    buffer_write(&plan->notes, STDERR_FILENO);
    fprintf(stderr, "%s: %zu counter%s in %zu pass%s (lower bound %zu); %zu of %zu line%s whole\n",
            arch->name, plan->counters, plural(plan->counters, "s"), plan->passes,
            plural(plan->passes, "es"), plan->bound, plan->whole_lines, plan->lines,
            plural(plan->lines, "s"));
    return 0;
}

static int plan_files(char **paths, const struct arch *arch, unsigned wanted) {
    struct pmc pmc = {0};
    struct plan plan;
    for (; *paths; paths++)
        pmc_read(&pmc, *paths);
    bool made = plan_make(&plan, &pmc, arch, wanted);
    buffer_write(&pmc.unread, STDERR_FILENO);
    buffer_write(&pmc.errors, STDERR_FILENO);
    int status = made ? show(&plan, arch) : 1;
    plan_free(&plan);
    pmc_free(&pmc);
    return status;
}

int plan_command(int argc, char **argv) {
    static const struct option options[] = {{"arch", required_argument, NULL, 'a'},
                                            {"blocks", required_argument, NULL, 'b'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    const struct arch *arch = NULL;
    const char *unknown;
    unsigned wanted = 0;
    for (int flag; (flag = getopt_long(argc, argv, "h", options, NULL)) != -1;)
        switch (flag) {
        case 'a':
            arch = arch_find(optarg);
            if (!arch)
                return refuse_name("architecture", optarg, arch_list);
            break;
        case 'b':
            unknown = add_blocks(optarg, &wanted);
            if (unknown)
                return refuse_name("block", unknown, block_list);
            break;
        case 'h':
            fputs(usage, stdout);
            return 0;
        default:
            return refuse("try --help");
        }
    if (!arch)
        return refuse("name the GPU with --arch, such as --arch gfx942");
    if (optind == argc)
        return refuse("name a pmc: file or a folder of them");
    return plan_files(argv + optind, arch, wanted ? wanted : ALL_BLOCKS);
}
