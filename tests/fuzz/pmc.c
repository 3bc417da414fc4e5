/* pmc files, through the planner. A plan is itself a pmc file, and asks for the same counters. */
#include "backends/amd_counters/plan/plan.h"
#include "tests/fuzz/fuzz.h"

static bool make(const void *data, size_t size, struct pmc *pmc, struct plan *plan) {
    char *text = text_around("", data, size, "");
    pmc_parse(pmc, "input", text, size);
    free(text);
    return plan_make(plan, pmc, arch_find("gfx90a"), ALL_BLOCKS);
}

static void check_has_all(const struct pmc *pmc, const struct pmc *of) {
    for (size_t i = 0; i < of->count; i++) {
        size_t at = 0;
        while (at < pmc->count && (pmc->counters[at].channel != of->counters[i].channel ||
                                   pmc->counters[at].device != of->counters[i].device ||
                                   strcmp(pmc->counters[at].name, of->counters[i].name) != 0))
            at++;
        CHECK(at < pmc->count);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct pmc asked = {0}, planned = {0};
    struct plan plan, again = {0};
    if (make(data, size, &asked, &plan)) {
        CHECK(plan.passes >= plan.bound && plan.whole_lines <= plan.lines);
        CHECK(make(plan.text.bytes, plan.text.length, &planned, &again));
        CHECK(again.counters == plan.counters && again.bound == plan.bound);
        check_has_all(&planned, &asked);
        check_has_all(&asked, &planned);
        for (enum filter filter = 0; filter < FILTER_COUNT; filter++)
            CHECK(strcmp(asked.filters[filter], planned.filters[filter]) == 0);
    } else {
        CHECK(asked.error_count && asked.errors.length);
        for (char *rest = asked.errors.bytes; *rest;) {
            const char *line = text_cut(&rest, '\n');
            CHECK(text_starts(line, "input") || text_starts(line, "further mistakes"));
            CHECK(is_printable(line, asked.errors.length));
        }
    }
    plan_free(&plan);
    plan_free(&again);
    pmc_free(&asked);
    pmc_free(&planned);
    return 0;
}
