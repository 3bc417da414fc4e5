/* A row for each physical card, wherever it has been, worst first. */
#include "cli/model/cards/inventory.h"
#include "cli/draw/format.h"
#include "cli/draw/table.h"
#include "cli/model/use/use.h"
#include "cli/views/views.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define SHORT_UUID_LENGTH strlen("GPU-5fd4d3a1")

/* In a terminal of fewer columns, a model's name may be cut shorter. */
#define NARROW 100
#define NARROW_MODEL 14
#define MODEL_COLUMN 1

static const struct column data_columns[] = {{NULL, "uuid", NULL, 0},
                                             {NULL, "serial", NULL, 0},
                                             {NULL, "model", NULL, 0},
                                             {NULL, "firmware", NULL, 0},
                                             {NULL, "host", NULL, 0},
                                             {NULL, "device", NULL, 0},
                                             {NULL, "hosts", UNIT_LIST, 0},
                                             {NULL, "from", "#", 0},
                                             {NULL, "to", "#", 0},
                                             {NULL, "seen_hours", "h", 0},
                                             {NULL, "unfit_hours", "h", 0},
                                             {NULL, "throttled_hours", "h", 0},
                                             {NULL, "failures", "#", 0},
                                             {NULL, "jobs_hit", "#", 0},
                                             {NULL, "ecc_corrected", "#", 0},
                                             {NULL, "ecc_uncorrected", "#", 0},
                                             {NULL, "last_failure", "#", 0},
                                             {NULL, "driver", NULL, 0},
                                             {NULL, "bus", NULL, 0}};

static const struct column drawn_columns[] = {
    {"CARD", NULL, NULL, 16},      {"MODEL", NULL, NULL, 24},       {"HOST", NULL, NULL, 12},
    {"DEVICE", NULL, NULL, 12},    {"WAS IN", NULL, NULL, 12},      {"FAILED", NULL, "#", 0},
    {"JOBS", NULL, "#", 0},        {"LAST FAILURE", NULL, NULL, 0}, {"UNFIT h", NULL, "h", 0},
    {"THROTTLED h", NULL, "h", 0}, {"ECC UNC", NULL, "#", 0},       {"ECC COR", NULL, "#", 0},
    {"SEEN h", NULL, "#", 0},      {"FIRMWARE", NULL, NULL, 0},     {"UUID", NULL, NULL, 0}};

/* A terminal that is too narrow loses these, from the first on. */
static const char *const spared_titles[] = {"UUID",    "FIRMWARE",     "ECC COR", "THROTTLED h",
                                            "WAS IN",  "LAST FAILURE", "ECC UNC", "SEEN h",
                                            "UNFIT h", "JOBS",         "MODEL"};

static const struct stay *latest_stay(const struct physical_card *card) {
    return card->places[card->place_count - 1].stay;
}

static double at_least_0(double amount) {
    return fmax(amount, 0);
}

static int worst_first(const void *left, const void *right) {
    static const enum card_amount gravest[] = {CARD_ECC_UNCORRECTED, CARD_UNFIT, CARD_THROTTLED,
                                               CARD_ECC_CORRECTED};
    const struct physical_card *a = left, *b = right;
    int order = descending((double)a->failures, (double)b->failures);
    for (size_t i = 0; !order && i < COUNT_OF(gravest); i++)
        order = descending(at_least_0(a->amounts[gravest[i]]), at_least_0(b->amounts[gravest[i]]));
    if (!order)
        order = strverscmp(latest_stay(a)->host, latest_stay(b)->host);
    if (!order)
        order = strverscmp(latest_stay(a)->device, latest_stay(b)->device);
    return order ? order : descending((double)b->time.to, (double)a->time.to);
}

static void keep_devices(struct inventory *inventory, const struct patterns *devices) {
    size_t kept = 0;
    for (size_t i = 0; i < inventory->card_count; i++) {
        const struct physical_card *card = &inventory->cards[i];
        bool chosen = !devices->count;
        for (size_t j = 0; j < devices->count; j++)
            chosen |= card_is_called(card, devices->items[j]) ||
                      fnmatch(devices->items[j], latest_stay(card)->device, FNM_CASEFOLD) == 0;
        if (chosen)
            inventory->cards[kept++] = *card;
    }
    inventory->card_count = kept;
}

/* Each host once, with the latest last, or without that one. */
static void add_hosts(struct table *table, const struct physical_card *card, struct period window,
                      bool with_latest) {
    const struct card_place *end = card->places + card->place_count;
    struct buffer list = {0};
    for (const struct card_place *it = card->places; it < end; it++) {
        bool is_named = it + 1 < end ? stay_is_in(it->stay, window) : with_latest;
        for (const struct card_place *next = it + 1; next < end; next++)
            is_named &= next->host != it->host;
        if (is_named)
            buffer_format(&list, "%s%s", list.length ? "," : "", it->stay->host);
    }
    table_text(table, STYLE_PLAIN, buffer_text(&list));
    buffer_free(&list);
}

static void add_data_row(struct table *table, const struct physical_card *card,
                         struct period window) {
    const double numbers[] = {(double)card->time.from,
                              (double)card->time.to,
                              card->amounts[CARD_SEEN] / HOUR_MS,
                              card->amounts[CARD_UNFIT] / HOUR_MS,
                              card->amounts[CARD_THROTTLED] / HOUR_MS,
                              (double)card->failures,
                              (double)card->jobs_hit,
                              card->amounts[CARD_ECC_CORRECTED],
                              card->amounts[CARD_ECC_UNCORRECTED],
                              card->last_failure ? (double)card->last_failure->from : UNKNOWN};
    for (enum card_text text = CARD_UUID; text <= CARD_FIRMWARE; text++)
        table_text(table, STYLE_PLAIN, card->texts[text]);
    table_text(table, STYLE_PLAIN, latest_stay(card)->host);
    table_text(table, STYLE_PLAIN, latest_stay(card)->device);
    add_hosts(table, card, window, true);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        table_number(table, STYLE_PLAIN, numbers[i]);
    table_text(table, STYLE_PLAIN, card->texts[CARD_DRIVER]);
    table_text(table, STYLE_PLAIN, card->texts[CARD_BUS]);
}

/* What --device takes for it. */
static struct label short_name(const struct physical_card *card) {
    const char *uuid = card->texts[CARD_UUID];
    if (*card->texts[CARD_SERIAL])
        return label("%s", card->texts[CARD_SERIAL]);
    if (text_starts(uuid, "GPU-") && strlen(uuid) > SHORT_UUID_LENGTH &&
        uuid[SHORT_UUID_LENGTH] == '-')
        return label("%.*s", (int)SHORT_UUID_LENGTH, uuid);
    return label("%s", *uuid ? uuid : "-");
}

/* The device's name has the vendor's already. */
static const char *short_model(const struct physical_card *card) {
    const char *model = card->texts[CARD_MODEL];
    size_t length = strcspn(model, " ");
    bool has_vendor = model[length] && !strncasecmp(model, latest_stay(card)->device, length);
    return has_vendor ? model + length + 1 : model;
}

static struct label last_failure(const struct physical_card *card) {
    const struct incident *it = card->last_failure;
    if (!it)
        return label("%s", "");
    return label("%s  %s", label_time(it->from, "%b %d %R").text, label_incident(it).text);
}

static void add_trouble(struct table *table, enum style style, double amount) {
    table_number(table, amount > 0 ? style : STYLE_DIM, amount);
}

static void add_drawn_row(struct table *table, const struct physical_card *card,
                          struct period window) {
    table_text(table, STYLE_BOLD, short_name(card).text);
    table_text(table, STYLE_PLAIN, short_model(card));
    table_text(table, STYLE_BOLD, latest_stay(card)->host);
    table_text(table, STYLE_PLAIN, latest_stay(card)->device);
    add_hosts(table, card, window, false);
    add_trouble(table, STYLE_BAD, (double)card->failures);
    add_trouble(table, STYLE_PLAIN, (double)card->jobs_hit);
    table_text(table, STYLE_PLAIN, last_failure(card).text);
    add_trouble(table, STYLE_WARN, card->amounts[CARD_UNFIT] / HOUR_MS);
    add_trouble(table, STYLE_WARN, card->amounts[CARD_THROTTLED] / HOUR_MS);
    add_trouble(table, STYLE_BAD, card->amounts[CARD_ECC_UNCORRECTED]);
    add_trouble(table, STYLE_PLAIN, card->amounts[CARD_ECC_CORRECTED]);
    table_number(table, STYLE_PLAIN, card->amounts[CARD_SEEN] / HOUR_MS);
    table_text(table, STYLE_PLAIN, card->texts[CARD_FIRMWARE]);
    table_text(table, STYLE_DIM, card->texts[CARD_UUID]);
}

struct fleet_record {
    double hours, failures;
};

static struct fleet_record record_of(const struct inventory *inventory) {
    struct fleet_record sum = {0, 0};
    for (size_t i = 0; i < inventory->card_count; i++) {
        sum.hours += at_least_0(inventory->cards[i].amounts[CARD_SEEN]) / HOUR_MS;
        sum.failures += (double)inventory->cards[i].failures;
    }
    return sum;
}

static struct label hours_of(double hours) {
    return label("%.*f", hours < 100 ? 2 : 0, hours);
}

static void draw(const struct arguments *arguments, const struct inventory *inventory) {
    struct column columns[COUNT_OF(drawn_columns)];
    memcpy(columns, drawn_columns, sizeof columns);
    if (arguments->width < NARROW)
        columns[MODEL_COLUMN].least = NARROW_MODEL;
    struct table table = TABLE_OF(columns);
    size_t count = inventory->card_count;
    for (size_t i = 0; i < count; i++)
        add_drawn_row(&table, &inventory->cards[i], inventory->window);
    for (size_t i = 0; arguments->width && i < COUNT_OF(spared_titles) &&
                       !table_fits(&table, arguments->look, arguments->width);
         i++)
        for (struct column *it = columns; it < columns + COUNT_OF(columns); it++)
            if (it->title && strcmp(it->title, spared_titles[i]) == 0)
                it->title = NULL;
    print_heading(arguments, label("inventory of %zu card%s", count, count == 1 ? "" : "s").text,
                  label_window(inventory->window.from, inventory->window.to).text);
    table_print(&table, arguments->look, arguments->width);
    table_free(&table);
    struct fleet_record fleet = record_of(inventory);
    if (fleet.failures > 0)
        printf("%s device-hours between failures (%.0f in %s hours).\n",
               hours_of(fleet.hours / fleet.failures).text, fleet.failures,
               hours_of(fleet.hours).text);
    else
        printf("No failure in %s device-hours.\n", hours_of(fleet.hours).text);
}

static void print_data(const struct arguments *arguments, const struct inventory *inventory) {
    struct table table = TABLE_OF(data_columns);
    table.undrawn = true;
    for (size_t i = 0; i < inventory->card_count; i++)
        add_data_row(&table, &inventory->cards[i], inventory->window);
    if (arguments->output == OUTPUT_CSV) {
        table_csv(&table);
    } else {
        struct fleet_record fleet = record_of(inventory);
        struct json json = {0};
        json_open(&json, NULL, '{');
        json_number(&json, "from", (double)inventory->window.from);
        json_number(&json, "to", (double)inventory->window.to);
        table_json(&table, &json, "inventory");
        json_number(&json, "hours_between_failures", fleet.hours / fleet.failures);
        puts("}");
    }
    table_free(&table);
}

static void warn_of_silent(const struct inventory *inventory, struct hosts hosts) {
    struct name_list silent = {0};
    for (size_t i = 0; i < hosts.count; i++) {
        const struct stays *stays = &inventory->hosts[i].stays;
        bool has_any = false;
        for (size_t j = 0; j < stays->count; j++)
            has_any |= stay_is_in(&stays->items[j], inventory->window);
        if (!has_any)
            name_list_add(&silent, hosts.items[i].name);
    }
    if (silent.count)
        warn_once("no journal in this window for %s: inventory cannot use RRD files; check "
                  "--journal, --since and --until",
                  name_list_end(&silent));
}

static int report(struct inventory *inventory, const struct arguments *arguments,
                  struct hosts hosts) {
    bool has_any = inventory->card_count;
    warn_of_silent(inventory, hosts);
    keep_devices(inventory, &arguments->devices);
    if (has_any && !inventory->card_count)
        warn_once("no data: --device names no card of this window");
    if (!inventory->card_count)
        return EXIT_NO_DATA;
    qsort(inventory->cards, inventory->card_count, sizeof *inventory->cards, worst_first);
    if (arguments->output == OUTPUT_TEXT)
        draw(arguments, inventory);
    else
        print_data(arguments, inventory);
    return EXIT_SUCCESS;
}

int view_inventory(const struct tree *tree, const struct arguments *arguments, struct hosts hosts) {
    struct inventory inventory =
        inventory_load(tree, hosts, window_or_last(arguments, INVENTORY_WINDOW_S));
    int status = tree_is_outdated(tree) ? VIEW_AGAIN : report(&inventory, arguments, hosts);
    inventory_free(&inventory);
    return status;
}
