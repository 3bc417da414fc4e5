/* Memory, and what accel-top has to say on standard error. */
#pragma once

#include "plugin/schema/series.h"
#include "plugin/schema/text.h"

#include <math.h>

#define UNKNOWN ((double)NAN)

/* Room for the true name of a user or an account, or for a pod's NAMESPACE/NAME. */
#define SHOWN_NAME_SIZE 320

enum { EXIT_NO_DATA = 1, EXIT_USAGE = 2 };

/* The exit statuses of `check`, which are those of a Nagios plugin. */
enum verdict { VERDICT_OK, VERDICT_WARNING, VERDICT_CRITICAL, VERDICT_UNKNOWN };

#define BLANKS " \t\r"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* These end the program when memory runs out. What they allocate is zeroed. */
void *checked(void *memory);
void *allocate(size_t count, size_t size);
void *array_extend(void *items, size_t count, size_t size);

/* A copy that is safe in any output: see unicode.h. The caller frees it. */
char *harmless_copy(const char *text, bool ascii);

/* Adds a zeroed element to an array that only this macro has grown, and points to it. */
#define APPEND(items, count) \
    ((items) = array_extend(items, count, sizeof *(items)), &(items)[(count)++])

/* Keeps a harmless message, once however often it is made. The terminal may be in use, so
 * nothing is written before warnings_print. */
void warn_once(const char *format, ...) PRINTF_LIKE(1);
/* Files and folders that are skipped for the same reason share one message. */
void warn_of_skipped(const char *path, const char *why);
void warn_of_skipped_lines(const char *path, size_t lines, size_t bytes);
/* "" if there is none. The text lasts until the next call. */
const char *warning_first(void);
const char *warning_latest(void);
void warnings_print(void);

/* Some names for a message. Zeroed, it is empty. */
struct name_list {
    char text[300];
    size_t count, shown;
};

void name_list_add(struct name_list *list, const char *name);
/* "n1, n2 and 20 more" */
const char *name_list_end(struct name_list *list);

static inline int min_int(int a, int b) {
    return a < b ? a : b;
}

static inline int max_int(int a, int b) {
    return a > b ? a : b;
}

static inline int64_t earlier(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t later(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* A sum that is unknown only while all its terms are. */
static inline double add_known(double sum, double term) {
    if (isnan(term))
        return sum;
    return isnan(sum) ? term : sum + term;
}

/* For sorting: larger numbers first, unknown ones last. */
static inline int descending(double a, double b) {
    return isnan(a) || isnan(b) ? !isnan(b) - !isnan(a) : (a < b) - (a > b);
}

/* The state that a number stands for. */
static inline enum state state_of(double value) {
    bool valid = value >= 0 && value < STATE_UNKNOWN && value == floor(value);
    return valid ? (enum state)value : STATE_UNKNOWN;
}
