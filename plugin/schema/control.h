/* How accel-probe's commands reach the plugin. Both FIFOs lie beside PauseFile, and only root and
 * collectd's user may open them.
 *
 *   PAUSE_FILE.requests     the plugin's; a command writes a line, "NUMBER pause" or
 *                           "NUMBER clear NAME"
 *   PAUSE_FILE.answer-NUMBER   the command's; the plugin writes "RESULT TEXT", with TEXT for people
 */
#pragma once

#define DEFAULT_PAUSE_FILE "/run/collectd-accel.pause"
#define REQUESTS_SUFFIX ".requests"
#define ANSWER_SUFFIX ".answer-"

#define REQUEST_PAUSE "pause"
#define REQUEST_CLEAR "clear"

enum control_result {
    CONTROL_DONE,
    CONTROL_REFUSED,
    CONTROL_NOT_YET, /* ask again */
};
