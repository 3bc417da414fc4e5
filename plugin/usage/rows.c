#include "plugin/usage/rows.h"

#include "plugin/schema/name.h"

#include <stdlib.h>
#include <string.h>

static struct ledger_row **bucket_of(const struct row_table *table, const char *name) {
    return &table->buckets[text_hash(name) % table->bucket_count];
}

struct ledger_row *rows_find(const struct row_table *table, const char *name) {
    struct ledger_row *row = table->bucket_count ? *bucket_of(table, name) : NULL;
    while (row && strcmp(row->name, name) != 0)
        row = row->next;
    return row;
}

static void insert(struct row_table *table, struct ledger_row *row) {
    struct ledger_row **bucket = bucket_of(table, row->name);
    row->next = *bucket;
    *bucket = row;
}

static bool grow(struct row_table *table) {
    struct row_table old = *table;
    size_t count = 2 * old.bucket_count + 15;
    struct ledger_row **buckets = calloc(count, sizeof(struct ledger_row *));
    if (!buckets)
        return false;
    table->buckets = buckets;
    table->bucket_count = count;
    for (size_t i = 0; i < old.bucket_count; i++)
        for (struct ledger_row *row = old.buckets[i], *next; row; row = next) {
            next = row->next;
            insert(table, row);
        }
    free(old.buckets);
    return true;
}

static void add_awake(struct row_table *table, struct ledger_row *row) {
    row->next_awake = table->first_awake;
    table->first_awake = row;
}

struct ledger_row *rows_add(struct row_table *table, const char *name, struct ledger_row *owner) {
    if (table->size == table->bucket_count && !grow(table))
        return NULL;
    size_t size = strlen(name) + 1;
    struct ledger_row *row = calloc(1, sizeof *row + size);
    if (!row)
        return NULL;
    memcpy(row->name, name, size);
    row->reserved = name_is_reserved(name);
    row->owner = row->reserved ? NULL : owner;
    if (row->owner)
        owner->owned[table->kind]++;
    table->size++;
    table->counted += !row->reserved;
    insert(table, row);
    add_awake(table, row);
    return row;
}

void rows_wake(struct row_table *table, struct ledger_row *row) {
    if (!row->asleep)
        return;
    row->asleep = false;
    add_awake(table, row);
    buffer_free(&table->asleep_text);
}

static void remove_row(struct row_table *table, struct ledger_row *row) {
    struct ledger_row **link = bucket_of(table, row->name);
    while (*link != row)
        link = &(*link)->next;
    *link = row->next;
    if (row->owner)
        row->owner->owned[table->kind]--;
    if (row->asleep)
        buffer_free(&table->asleep_text);
    table->size--;
    table->counted -= !row->reserved;
    buffer_free(&row->info_series);
    free(row->true_name);
    free(row);
}

void rows_sweep_awake(struct row_table *table, row_visit *keep, void *context) {
    for (struct ledger_row **link = &table->first_awake, *row; (row = *link);) {
        bool kept = keep && keep(row, context);
        if (kept && !row->asleep) {
            link = &row->next_awake;
            continue;
        }
        *link = row->next_awake;
        if (kept)
            buffer_free(&table->asleep_text);
        else
            remove_row(table, row);
    }
}

void rows_sweep_asleep(struct row_table *table, row_visit *keep, void *context) {
    for (size_t i = 0; i < table->bucket_count; i++)
        for (struct ledger_row *row = table->buckets[i], *next; row; row = next) {
            next = row->next;
            if (row->asleep && !(keep && keep(row, context)))
                remove_row(table, row);
        }
}

void rows_free(struct row_table *table) {
    rows_sweep_awake(table, NULL, NULL);
    rows_sweep_asleep(table, NULL, NULL);
    free(table->buckets);
    *table = (struct row_table){.kind = table->kind};
}
