/* A number as CSV and JSON have it. */
#pragma once

#include <stdio.h>

/* Prints what "%.15g" would. No other thread may use `out` meanwhile. */
void decimal_print(FILE *out, double number);
