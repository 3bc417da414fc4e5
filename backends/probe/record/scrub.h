/* Takes out of a recording what identifies a card, a user or a program. */
#pragma once

#include "plugin/schema/text.h"

enum alias_kind { ALIAS_SERIAL, ALIAS_USER, ALIAS_COMMAND, ALIAS_KINDS };

/* Once, before any child starts. */
void scrub_begin(void);

/* A number from 1 that stands for the text; the same text always gets the same. */
unsigned scrub_alias(enum alias_kind kind, const char *text);

/* Changes the content of the file at this path, which ends in a NUL after its length. */
void scrub_file(const char *path, struct buffer *content);
