/* How accel-probe's commands reach the plugin. Both FIFOs lie beside PauseFile, and only root and
 * collectd's user may open them.
 *
 *   PAUSE_FILE.requests     the plugin's; a command writes a line, "NUMBER pause",
 *                           "NUMBER clear NAME" or "NUMBER check PART"
 *   PAUSE_FILE.answer-NUMBER   the command's; the plugin writes "RESULT TEXT", with TEXT for people
 */
#pragma once

#define DEFAULT_PAUSE_FILE "/run/collectd-accel.pause"
#define REQUESTS_SUFFIX ".requests"
#define ANSWER_SUFFIX ".answer-"

#define REQUEST_PAUSE "pause"
#define REQUEST_CLEAR "clear"
#define REQUEST_CHECK "check"

#define CHECK_VERSION "version"
#define CHECK_DEVICES "devices"
#define CHECK_PRIVILEGES "privileges"
#define CHECK_KERNEL_LOG "kernel_log"
#define CHECK_STATE_FILE "state_file"
#define CHECK_JOURNAL "journal"

enum control_result {
    CONTROL_DONE,
    CONTROL_REFUSED,
    CONTROL_NOT_YET, /* ask again */
};
