#include "cli/draw/json.h"

#include <stdio.h>

static void quote(const char *text) {
    putchar('"');
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            putchar('\\');
        putchar(*text);
    }
    putchar('"');
}

static void begin_member(struct json *json, const char *key) {
    if (json->follows)
        fputs(json->break_at ? "," : ", ", stdout);
    if (json->break_at)
        printf("\n%*s", json->break_at - 1, "");
    if (key) {
        quote(key);
        fputs(": ", stdout);
    }
    *json = (struct json){.follows = true};
}

void json_open(struct json *json, const char *key, char bracket) {
    begin_member(json, key);
    putchar(bracket);
    json->follows = false;
}

void json_close(struct json *json, char bracket) {
    putchar(bracket);
    json->follows = true;
}

void json_break(struct json *json, int indent) {
    json->break_at = indent + 1;
}

void json_text(struct json *json, const char *key, const char *text) {
    begin_member(json, key);
    quote(text);
}

void json_number(struct json *json, const char *key, double number) {
    begin_member(json, key);
    if (isfinite(number))
        printf("%.15g", number);
    else
        fputs("null", stdout);
}

void json_bool(struct json *json, const char *key, bool value) {
    begin_member(json, key);
    fputs(value ? "true" : "false", stdout);
}
