#include "plugin/complaint.h"

#include "plugin/output.h"

void complain(struct complaint *complaint, int level, const char *who, const char *problem,
              const char *relief) {
    uint32_t said = *problem ? text_hash(problem) | 1 : 0;
    complaint->level = level;
    if (said == complaint->said)
        return;
    output_log(said ? level : LOG_NOTICE, "%s: %s", who, said ? problem : relief);
    complaint->said = said;
    text_copy(complaint->problem, sizeof complaint->problem, problem);
}

void notices_log(struct notices *notices, const char *who, char *lines) {
    while (lines && *lines && notices->count < COUNT_OF(notices->said)) {
        const char *line = text_cut(&lines, '\n');
        size_t at = 0;
        notices->said[notices->count] = text_hash(line);
        while (notices->said[at] != notices->said[notices->count])
            at++;
        if (at == notices->count) {
            notices->count++;
            output_log(LOG_WARNING, "%s: %s%s", who, line,
                       notices->count == COUNT_OF(notices->said)
                           ? ". This is the limit: no further notice is logged"
                           : "");
        }
    }
}
