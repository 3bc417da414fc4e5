/* The text of a journal's record. docs/formats.md describes it. */
#pragma once

#include "plugin/schema/journal_keys.h"
#include "plugin/schema/text.h"

#define LINE_END " end=1\n"

void line_start(struct buffer *out, enum journal_kind kind, const char *host);
/* An empty value is left out. */
void line_text(struct buffer *out, enum journal_key key, const char *value);
void line_number(struct buffer *out, enum journal_key key, uint64_t value);
/* To a tenth. NaN is left out. */
void line_level(struct buffer *out, enum journal_key key, double value);

/* Where the next line starts, or the text ends. */
const char *line_after(const char *line);
/* 0 if the line lacks the key. */
uint64_t line_find_number(const char *line, enum journal_key key);
/* The time that follows the host in a line; 0 if there is none. */
uint64_t line_time_s(const char *line);
/* Whether the line is of one of these kinds. */
bool line_is_of(const char *line, unsigned kinds);
/* Whether these bytes, which lack the newline, are a whole record with a time. */
bool line_is_whole(const char *line);
