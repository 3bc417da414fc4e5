/* The state file's fields of the form NAME=VALUE. `named` is a line's, with spaces between. */
#pragma once

#include "plugin/schema/name.h"
#include "plugin/schema/sample.h"

/* Where the value of a named field starts; "" if the line lacks it. */
const char *find_named(const char *named, const char *name);
/* The value of a named field; "" if the line lacks it. */
const char *named_text(const char *named, const char *name, char value[NAME_SIZE]);
void named_true_name(const char *named, const char *name, char value[TRUE_NAME_SIZE]);
/* 0 if the line lacks it, or it is above `max`. */
uint64_t named_number(const char *named, const char *name, uint64_t max);

/* A text for people, which is printable and may have spaces. */
void named_sentence(const char *named, const char *name, char *text, size_t size);
void buffer_sentence(struct buffer *out, const char *name, const char *text);
