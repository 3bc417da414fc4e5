/* Writes JSON. Texts must be UTF-8 without control characters. A key is NULL inside an array. No
 * other thread may use the stream meanwhile. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct json {
    bool follows; /* the open object or array has a member already */
    int break_at; /* the next member's indent, plus 1, if it starts a line */
    FILE *out;    /* NULL for standard output */
};

/* The bracket is one of "{[" or of "}]". */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);
/* The next member starts a line. */
void json_break(struct json *json, int indent);

void json_text(struct json *json, const char *key, const char *text);
/* null unless it is finite. */
void json_number(struct json *json, const char *key, double number);
void json_bool(struct json *json, const char *key, bool value);
