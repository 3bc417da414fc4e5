#include "plugin/schema/decimal.h"

#include <stdbool.h>
#include <stdint.h>

/* Between these, "%.15g" has no exponent. */
#define SMALLEST 1e-4
#define LARGEST 1e14
#define LEAST_OF_15_DIGITS 1e14

/* The number is `digits` with the point `places` from the right. False if that is not certain: the
 * power of ten is exact and the product is rounded once, so only a half leaves a doubt. */
static bool find_digits(double number, uint64_t *digits, int *places) {
    if (!(number >= SMALLEST && number < LARGEST))
        return false;
    double power = 1;
    for (*places = 0; number * power < LEAST_OF_15_DIGITS; ++*places)
        power *= 10;
    double scaled = number * power;
    *digits = (uint64_t)scaled;
    double fraction = scaled - (double)*digits;
    *digits += fraction > 0.5;
    return fraction != 0.5;
}

/* printf would take a fifth of the time of `accel-top usage --by job`. */
void decimal_print(FILE *out, double number) {
    uint64_t digits;
    int places;
    if (!find_digits(number, &digits, &places)) {
        fprintf(out, "%.15g", number);
        return;
    }
    for (; places && digits % 10 == 0; places--)
        digits /= 10;
    char text[32], *end = text + sizeof text, *start = end;
    for (; digits || places >= 0; digits /= 10) {
        *--start = (char)('0' + digits % 10);
        if (--places == 0)
            *--start = '.';
    }
    fwrite_unlocked(start, 1, (size_t)(end - start), out);
}
