/* The rules that make any text safe in every output of collectd. */
#pragma once

#include "plugin/schema/base.h"

/* 63 bytes and a NUL: a collectd before 5.6 refuses longer fields from the network. */
#define NAME_SIZE 64

#define PLUGIN_DEVICE "accel"
#define PLUGIN_PART "accel_part"
#define PLUGIN_BACKEND "accel_backend"
#define PLUGIN_PROCESS "accel_proc"
#define PLUGIN_USER "accel_user"
#define PLUGIN_JOB "accel_job"
#define PLUGIN_ACCOUNT "accel_account"

#define NAME_IDLE "_idle"
#define NAME_UNKNOWN "_unknown"
#define NAME_OTHER "_other"
#define NAME_NONE "_none"

/* Whether it is one of those four, which no user or job can have. */
bool name_is_reserved(const char *name);

/* `prefix` as it is, then `text` with every byte outside A-Za-z0-9_- turned into '_'. What would
 * pass 63 bytes ends in '_' and eight hex digits of a hash of `text`. */
void name_field(char name[NAME_SIZE], const char *prefix, const char *text);

/* The same, but a dash becomes '_' too, for names that a dash must be able to follow. */
void name_dashless(char name[NAME_SIZE], const char *prefix, const char *text);
