#include "plugin/schema/json.h"

#include <math.h>

static FILE *out(const struct json *json) {
    return json->out ? json->out : stdout;
}

static void quote(const struct json *json, const char *text) {
    putc_unlocked('"', out(json));
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            putc_unlocked('\\', out(json));
        putc_unlocked(*text, out(json));
    }
    putc_unlocked('"', out(json));
}

static void begin_member(struct json *json, const char *key) {
    if (json->follows)
        fputs_unlocked(json->break_at ? "," : ", ", out(json));
    if (json->break_at)
        fprintf(out(json), "\n%*s", json->break_at - 1, "");
    if (key) {
        quote(json, key);
        fputs_unlocked(": ", out(json));
    }
    *json = (struct json){.follows = true, .out = json->out};
}

void json_open(struct json *json, const char *key, char bracket) {
    begin_member(json, key);
    putc_unlocked(bracket, out(json));
    json->follows = false;
}

void json_close(struct json *json, char bracket) {
    putc_unlocked(bracket, out(json));
    json->follows = true;
}

void json_break(struct json *json, int indent) {
    json->break_at = indent + 1;
}

void json_text(struct json *json, const char *key, const char *text) {
    begin_member(json, key);
    quote(json, text);
}

void json_number(struct json *json, const char *key, double number) {
    begin_member(json, key);
    if (isfinite(number))
        fprintf(out(json), "%.15g", number);
    else
        fputs_unlocked("null", out(json));
}

void json_bool(struct json *json, const char *key, bool value) {
    begin_member(json, key);
    fputs_unlocked(value ? "true" : "false", out(json));
}
