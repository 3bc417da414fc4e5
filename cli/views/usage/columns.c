#include "cli/views/usage/columns.h"

#include <string.h>

#define NARROWEST_KEY 8

static const char *const key_names[GROUPING_COUNT] = GROUPING_NAMES;

enum usage_field {
    USAGE_END,
    USAGE_NAME,
    USAGE_KWH,
    USAGE_HELD,
    USAGE_BUSY,
    USAGE_ALLOCATED,
    USAGE_COVERAGE,
    USAGE_HOSTS,
    USAGE_DEVICE_HOURS,
    USAGE_ALLOCATED_SHARE,
    USAGE_HELD_SHARE,
    USAGE_BUSY_SHARE,
    USAGE_WINDOW_KWH,
    USAGE_WINDOW_ALLOCATED,
    USAGE_WINDOW_HELD,
    USAGE_WINDOW_BUSY,
    USAGE_USER,
    USAGE_ACCOUNT,
    USAGE_CLUSTER,
    USAGE_START,
    USAGE_FROM,
    USAGE_TO,
    USAGE_COST,
    USAGE_KEYS, /* a column for each, where there are several */
    USAGE_FIELD_COUNT
};

enum usage_source { OF_ITS_OWN, OF_AMOUNTS, OF_WINDOW, OF_DEVICES, OF_SHARES };

static const struct {
    struct column column;
    enum usage_source source;
    enum use_amount amount;
} fields[USAGE_FIELD_COUNT] = {
    [USAGE_NAME] = {.column = {NULL, "name", NULL, 20}},
    [USAGE_KWH] = {{"kWh", "kwh", "kWh", 0}, OF_AMOUNTS, USED_ENERGY},
    [USAGE_HELD] = {{"HELD h", "held_hours", "h", 0}, OF_AMOUNTS, USED_HELD},
    [USAGE_BUSY] = {{"BUSY h", "busy_hours", "h", 0}, OF_AMOUNTS, USED_BUSY},
    [USAGE_ALLOCATED] = {{"ALLOC h", "allocated_hours", "h", 0}, OF_AMOUNTS, USED_ALLOCATED},
    [USAGE_COVERAGE] = {.column = {"COVERAGE", "coverage", "share", 0}},
    [USAGE_HOSTS] = {.column = {"HOSTS", "hosts", "#", 0}},
    [USAGE_DEVICE_HOURS] = {{NULL, "device_hours", "h", 0}, OF_DEVICES, USED_SEEN},
    [USAGE_ALLOCATED_SHARE] = {{"ALLOC", "allocated_share", "share", 0}, OF_SHARES, USED_ALLOCATED},
    [USAGE_HELD_SHARE] = {{"HELD", "held_share", "share", 0}, OF_SHARES, USED_HELD},
    [USAGE_BUSY_SHARE] = {{"BUSY", "busy_share", "share", 0}, OF_SHARES, USED_BUSY},
    [USAGE_WINDOW_KWH] = {{"WINDOW kWh", "window_kwh", "kWh", 0}, OF_WINDOW, USED_ENERGY},
    [USAGE_WINDOW_ALLOCATED] = {{NULL, "window_allocated_hours", "h", 0},
                                OF_WINDOW,
                                USED_ALLOCATED},
    [USAGE_WINDOW_HELD] = {{NULL, "window_held_hours", "h", 0}, OF_WINDOW, USED_HELD},
    [USAGE_WINDOW_BUSY] = {{NULL, "window_busy_hours", "h", 0}, OF_WINDOW, USED_BUSY},
    [USAGE_USER] = {.column = {"USER", "user", NULL, 8}},
    [USAGE_ACCOUNT] = {.column = {"ACCOUNT", "account", NULL, 8}},
    [USAGE_CLUSTER] = {.column = {NULL, "cluster", NULL, 0}},
    [USAGE_START] = {.column = {"START", NULL, NULL, 0}},
    [USAGE_FROM] = {.column = {NULL, "from", "#", 0}},
    [USAGE_TO] = {.column = {NULL, "to", "#", 0}},
    [USAGE_COST] = {.column = {"COST", "cost", "cost", 0}},
    [USAGE_KEYS] = {.column = {NULL, NULL, NULL, 24}}};

/* Scripts count the columns of CSV, so a new one goes last there. */
struct usage_layout {
    enum usage_field drawn[MAX_COLUMNS], printed[MAX_COLUMNS];
};

#define AMOUNTS_DRAWN USAGE_KWH, USAGE_ALLOCATED, USAGE_HELD, USAGE_BUSY
#define FIRST_PRINTED USAGE_NAME, USAGE_KWH, USAGE_HELD, USAGE_BUSY, USAGE_COVERAGE, USAGE_HOSTS
#define SHARES USAGE_ALLOCATED_SHARE, USAGE_HELD_SHARE, USAGE_BUSY_SHARE
#define LAST_PRINTED USAGE_KEYS, USAGE_COST

static const struct usage_layout of_owners = {
    {USAGE_NAME, USAGE_KEYS, AMOUNTS_DRAWN, USAGE_COST, USAGE_COVERAGE, USAGE_HOSTS},
    {FIRST_PRINTED, USAGE_ALLOCATED, LAST_PRINTED}};
static const struct usage_layout of_devices = {
    {USAGE_NAME, USAGE_KEYS, AMOUNTS_DRAWN, USAGE_COST, SHARES, USAGE_COVERAGE},
    {FIRST_PRINTED, USAGE_ALLOCATED, USAGE_DEVICE_HOURS, SHARES, LAST_PRINTED}};
static const struct usage_layout of_jobs = {
    {USAGE_NAME, AMOUNTS_DRAWN, USAGE_WINDOW_KWH, USAGE_COST, USAGE_HOSTS, USAGE_USER,
     USAGE_ACCOUNT, USAGE_START},
    {FIRST_PRINTED, USAGE_USER, USAGE_ALLOCATED, USAGE_WINDOW_KWH, USAGE_WINDOW_ALLOCATED,
     USAGE_WINDOW_HELD, USAGE_WINDOW_BUSY, USAGE_ACCOUNT, USAGE_CLUSTER, USAGE_FROM, USAGE_TO,
     LAST_PRINTED}};

/* The total has no hosts, and _idle and the like no times. */
static bool is_blank(const struct usage_row *row, enum usage_field field) {
    if (field == USAGE_START || field == USAGE_FROM || field == USAGE_TO)
        return !row->hosts || *row->names == '_';
    return !row->hosts && (field == USAGE_COVERAGE || field == USAGE_HOSTS);
}

static double number_of(const struct usage_row *row, enum usage_field field) {
    enum use_amount amount = fields[field].amount;
    double share = amount_known(&row->devices, amount) / row->devices.of[USED_SEEN];
    switch (fields[field].source) {
    case OF_AMOUNTS:
        return amount_shown(&row->amounts, amount);
    case OF_WINDOW:
        return amount_shown(&row->job->window, amount);
    case OF_DEVICES:
        return amount_shown(&row->devices, amount);
    case OF_SHARES: /* Owners' time counts a shared device once for each. */
        return isfinite(share) ? fmin(share, 1) : UNKNOWN;
    default:
        break;
    }
    if (field == USAGE_FROM || field == USAGE_TO)
        return (double)(field == USAGE_FROM ? row->job->figures.time.from
                                            : row->job->figures.time.to);
    if (field == USAGE_COST)
        return row->cost;
    return field == USAGE_HOSTS ? (double)row->hosts : row->coverage;
}

static void add_names(struct table *table, enum style style, const struct usage_row *row,
                      size_t first, size_t count) {
    char name[ROW_NAMES_SIZE];
    *name = '\0';
    for (size_t i = first, length = 0; i < first + count; i++) {
        text_copy(name + length, SHOWN_NAME_SIZE, usage_row_name(row, i));
        length += strlen(name + length);
        name[length++] = i + 1 < first + count ? '/' : '\0';
    }
    table_text(table, style == STYLE_PLAIN ? STYLE_BOLD : style, name);
}

static void add_field(struct usage_table *it, enum style style, const struct usage_row *row,
                      size_t column) {
    struct table *table = &it->table;
    enum usage_field field = it->fields[column];
    if (is_blank(row, field) || (field == USAGE_KEYS && column && !row->hosts))
        table_text(table, style, "");
    else if (field == USAGE_NAME)
        add_names(table, style, row, 0, it->arguments->by.count);
    else if (field == USAGE_KEYS)
        add_names(table, style, row, column - it->first_key, 1);
    else if (field == USAGE_USER)
        table_text(table, style, row->job->user);
    else if (field == USAGE_ACCOUNT)
        table_text(table, style, row->job->account);
    else if (field == USAGE_CLUSTER)
        table_text(table, style, row->job->cluster);
    else if (field == USAGE_START)
        table_text(table, style, label_time(row->job->figures.time.from, "%F %R").text);
    else if (field == USAGE_COVERAGE && row->coverage < 0.9)
        table_number(table, STYLE_WARN, row->coverage);
    else
        table_number(table, style, number_of(row, field));
}

void usage_table_add(struct usage_table *it, enum style style, const struct usage_row *row) {
    for (size_t c = 0; c < it->table.column_count; c++)
        add_field(it, style, row, c);
}

static struct column *add_column(struct usage_table *it, enum usage_field field) {
    size_t column = it->table.column_count++;
    it->fields[column] = field;
    it->columns[column] = fields[field].column;
    return &it->columns[column];
}

static const char *title_of(struct usage_table *it, size_t place) {
    it->titles[place] = label("%s", key_names[it->arguments->by.keys[place]]);
    for (char *at = it->titles[place].text; *at; at++)
        *at = (char)(*at - 'a' + 'A');
    return it->titles[place].text;
}

static void add_key_columns(struct usage_table *it) {
    const struct groupings *by = &it->arguments->by;
    it->first_key = it->table.column_count;
    for (size_t i = 0; by->count > 1 && i < by->count; i++) {
        struct column *column = add_column(it, USAGE_KEYS);
        column->title = title_of(it, i);
        column->key = key_names[by->keys[i]];
    }
}

/* People are spared the allocated time on a site that has no allocations. */
static bool is_wanted(enum usage_field field, const struct arguments *arguments,
                      const struct usage_row *total) {
    if (field == USAGE_COST)
        return prices_exist(&arguments->prices);
    if (arguments->output)
        return true;
    if (field == USAGE_NAME)
        return arguments->by.count == 1;
    return fields[field].amount != USED_ALLOCATED || total->amounts.of[USED_ALLOCATED] > 0;
}

void usage_table_init(struct usage_table *it, const struct arguments *arguments,
                      const struct usage_row *total) {
    const struct usage_layout *layout = has_shares(arguments) ? &of_devices : &of_owners;
    if (is_by_whole_jobs(arguments))
        layout = &of_jobs;
    *it = (struct usage_table){.arguments = arguments,
                               .table = {.columns = it->columns, .undrawn = arguments->output}};
    const enum usage_field *field = arguments->output ? layout->printed : layout->drawn;
    for (; *field != USAGE_END; field++)
        if (*field == USAGE_KEYS)
            add_key_columns(it);
        else if (is_wanted(*field, arguments, total))
            add_column(it, *field);
    it->columns[0].title = title_of(it, 0);
}

static bool fits(const struct usage_table *it) {
    return table_fits(&it->table, it->arguments->look, it->arguments->width);
}

void usage_table_fit(struct usage_table *it) {
    static const enum usage_field spare[] = {
        USAGE_START, USAGE_ACCOUNT,         USAGE_HOSTS,      USAGE_BUSY, USAGE_HELD_SHARE,
        USAGE_HELD,  USAGE_ALLOCATED_SHARE, USAGE_BUSY_SHARE, USAGE_KEYS};
    for (size_t i = 0; i < COUNT_OF(spare) && !fits(it); i++)
        for (size_t c = 0; c < it->table.column_count; c++)
            if (it->fields[c] == spare[i] && spare[i] == USAGE_KEYS)
                it->columns[c].least = NARROWEST_KEY;
            else if (it->fields[c] == spare[i])
                it->columns[c].title = NULL;
}
