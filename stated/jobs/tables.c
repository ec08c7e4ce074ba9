#include "stated/jobs/tables.h"

#include "common/nodeset.h"
#include "server/memory.h"
#include "stated/jobs/merge.h"
#include "stated/ledger/sql_batch.h"

#include <xxhash.h>

/* The columns before the texts. */
#define TIME_COLUMNS "subject, from_time, until_time, submit_time, start_time, end_time"
enum {
    TIME_COLUMN_COUNT = 6
};

const char *tables_name(enum booking_kind kind)
{
    return kind == BOOKING_JOB ? "job_run" : "reservation_run";
}

static void add_column_names(struct buffer *sql, enum booking_kind kind)
{
    buffer_add_text(sql, TIME_COLUMNS);
    for (int i = 0; i < BOOKING_TEXTS; i++)
        if (booking_columns[i].is_of[kind])
            buffer_printf(sql, ", `%s`", booking_columns[i].name);
}

static int64_t hash_of(struct span bytes, uint64_t seed)
{
    return (int64_t)(XXH3_64bits_withSeed(bytes.data, bytes.len, seed) >> 1);
}

/* Reading */

struct selection {
    enum booking_kind kind;
    struct bookings *found;
};

static int64_t number_of(struct span column)
{
    return column.data ? strtoll(column.data, NULL, 10) : NO_TIME;
}

static void take_booking(const struct span *columns, void *context)
{
    const struct selection *selection = context;
    struct booking *booking = bookings_add(selection->found);
    int64_t *numbers[TIME_COLUMN_COUNT] = { &booking->subject, &booking->from,  &booking->until,
                                            &booking->submit,  &booking->start, &booking->end };

    for (int i = 0; i < TIME_COLUMN_COUNT; i++)
        *numbers[i] = number_of(*columns++);
    for (int i = 0; i < BOOKING_TEXTS; i++)
        if (booking_columns[i].is_of[selection->kind])
            booking_set(booking, i, (columns++)->data);
}

int tables_select(struct database_connection *connection, enum booking_kind kind, const char *rest,
                  const struct database_value *values, size_t value_count, struct bookings *found,
                  struct cms_error *err)
{
    struct selection selection = { kind, found };
    struct buffer sql = { 0 };

    buffer_add_text(&sql, "SELECT ");
    add_column_names(&sql, kind);
    buffer_printf(&sql, " FROM %s WHERE %s", tables_name(kind), rest);
    int64_t rows =
        database_query(connection, buffer_text(&sql), values, value_count, take_booking, &selection, err);
    buffer_release(&sql);
    return rows < 0 ? -1 : 0;
}

/* Sets of numbers, in a string table */

static struct span key_of(const int64_t *number)
{
    return span_make(number, sizeof(*number));
}

static bool has_number(const struct string_table *set, int64_t number)
{
    return string_table_find(set, key_of(&number)) >= 0;
}

static int64_t number_at(const struct string_table *set, size_t index)
{
    int64_t number;

    memcpy(&number, string_table_get(set, index).data, sizeof(number));
    return number;
}

/* Runs a query that ends in "IN", for the numbers of a set. */
static int query_in(struct database_connection *connection, const char *head, const struct string_table *set,
                    database_row_fn *on_row, void *context, struct cms_error *err)
{
    /* MariaDB turns a list of a thousand into a subquery, with a plan that may scan the table. */
    const size_t numbers_at_once = 900;
    struct buffer sql = { 0 };
    int64_t rows = 0;

    for (size_t i = 0; rows >= 0 && i < set->count;) {
        buffer_clear(&sql);
        buffer_add_text(&sql, head);
        do {
            buffer_add_text(&sql, i % numbers_at_once ? "," : " (");
            buffer_add_number(&sql, (uint64_t)number_at(set, i));
        } while (++i < set->count && i % numbers_at_once);
        buffer_add_char(&sql, ')');
        rows = on_row ? database_query(connection, buffer_text(&sql), NULL, 0, on_row, context, err)
                      : database_run(connection, buffer_text(&sql), NULL, 0, err);
    }
    buffer_release(&sql);
    return rows < 0 ? -1 : 0;
}

/* Writing */

static void take_number(const struct span *columns, void *set)
{
    int64_t number = number_of(columns[0]);

    memory_intern(set, key_of(&number));
}

static void add_node_list(struct sql_batch *batch, int64_t list, const char *nodes)
{
    struct nodeset *set = memory_require(nodeset_create());

    nodeset_add(set, nodes, NULL);
    for (size_t i = 0; i < nodeset_count(set); i++)
        sql_batch_add(batch, DB_VALUES(DB_NUMBER(list), DB_TEXT(nodeset_name(set, i))));
    nodeset_destroy(set);
}

static int write_node_lists(struct database_connection *connection, const struct bookings *bookings,
                            struct cms_error *err)
{
    struct sql_batch batch = { .connection = connection, .head = "INSERT IGNORE INTO node_list VALUES " };
    struct string_table needed = { 0 }, present = { 0 };

    for (size_t i = 0; i < bookings->count; i++) {
        int64_t list = hash_of(span_of(bookings->items[i].texts[BOOKING_NODES]), 0);
        memory_intern(&needed, key_of(&list));
    }
    int result = query_in(connection, "SELECT DISTINCT node_list FROM node_list WHERE node_list IN", &needed,
                          take_number, &present, err);
    for (size_t i = 0; result == 0 && i < bookings->count; i++) {
        const char *nodes = bookings->items[i].texts[BOOKING_NODES];
        int64_t list = hash_of(span_of(nodes), 0);
        if (nodes && !has_number(&present, list))
            add_node_list(&batch, list, nodes);
        memory_intern(&present, key_of(&list));
    }
    string_table_release(&needed);
    string_table_release(&present);
    return result < 0 ? -1 : sql_batch_finish(&batch, err);
}

static struct database_value time_value(int64_t time)
{
    return time == NO_TIME ? (struct database_value){ .kind = DATABASE_NULL } : DB_NUMBER(time);
}

static void add_row(struct sql_batch *batch, enum booking_kind kind, const struct booking *booking,
                    size_t ordinal)
{
    struct span nodes = span_of(booking->texts[BOOKING_NODES]);
    struct database_value values[2 + TIME_COLUMN_COUNT + BOOKING_TEXTS] = {
        DB_NUMBER(hash_of(key_of(&booking->subject), ordinal)),
        nodes.len ? DB_NUMBER(hash_of(nodes, 0)) : sql_text_or_null(nodes),
        DB_NUMBER(booking->subject),
        DB_NUMBER(booking->from),
        DB_NUMBER(booking->until),
        time_value(booking->submit),
        time_value(booking->start),
        time_value(booking->end),
    };
    size_t count = 2 + TIME_COLUMN_COUNT;

    for (int i = 0; i < BOOKING_TEXTS; i++) {
        struct span text = span_of(booking->texts[i]);
        if (booking_columns[i].is_of[kind])
            values[count++] = i == BOOKING_STEP && !text.len ? DB_TEXT(span_of("")) : sql_text_or_null(text);
    }
    sql_batch_add(batch, values, count);
}

static int rewrite_rows(struct database_connection *connection, enum booking_kind kind,
                        const struct string_table *subjects, const struct bookings *bookings,
                        struct cms_error *err)
{
    struct buffer sql = { 0 };

    buffer_printf(&sql, "DELETE FROM %s WHERE subject IN", tables_name(kind));
    int result = query_in(connection, buffer_text(&sql), subjects, NULL, NULL, err);
    buffer_clear(&sql);
    buffer_printf(&sql, "INSERT INTO %s (run, node_list, ", tables_name(kind));
    add_column_names(&sql, kind);
    buffer_add_text(&sql, ") VALUES ");

    struct sql_batch batch = { .connection = connection, .head = buffer_text(&sql) };
    for (size_t i = 0, first = 0; result == 0 && i < bookings->count; i++) {
        first = bookings->items[first].subject == bookings->items[i].subject ? first : i;
        add_row(&batch, kind, &bookings->items[i], i - first);
    }
    result = result < 0 ? -1 : sql_batch_finish(&batch, err);
    buffer_release(&sql);
    return result < 0 ? -1 : write_node_lists(connection, bookings, err);
}

static void take_text(const struct span *columns, void *texts)
{
    memory_intern(texts, columns[0]);
}

/* Leaves in texts all the facts of the subjects that the given ones are about, and in changed those subjects
 * that have a new one. */
static int store_facts(struct database_connection *connection, const struct facts *facts,
                       struct string_table *texts, struct string_table changed[BOOKING_KINDS],
                       struct cms_error *err)
{
    struct sql_batch batch = { .connection = connection,
                               .head = "INSERT IGNORE INTO scheduler_fact VALUES " };
    struct string_table subjects = { 0 };

    for (size_t i = 0; i < facts->count; i++)
        memory_intern(&subjects, key_of(&facts->items[i].says.subject));
    int result = query_in(connection, "SELECT fact FROM scheduler_fact WHERE subject IN", &subjects,
                          take_text, texts, err);
    for (size_t i = 0; result == 0 && i < facts->count; i++) {
        const struct fact *fact = &facts->items[i];
        struct span text = span_of(fact->text);
        size_t known = texts->count;
        if (memory_intern(texts, text) < known)
            continue;
        memory_intern(&changed[fact->kind], key_of(&fact->says.subject));
        sql_batch_add(&batch,
                      DB_VALUES(DB_NUMBER(fact->says.subject), DB_NUMBER(hash_of(text, 0)), DB_BYTES(text)));
    }
    string_table_release(&subjects);
    return result < 0 ? -1 : sql_batch_finish(&batch, err);
}

static void merge_changed(const struct string_table *texts, const struct string_table changed[BOOKING_KINDS],
                          struct bookings rewritten[BOOKING_KINDS])
{
    struct facts all = { 0 };

    for (size_t i = 0; i < texts->count; i++) {
        size_t count = all.count;
        facts_add_stored(&all, string_table_get(texts, i));
        if (all.count > count && !has_number(&changed[all.items[count].kind], all.items[count].says.subject))
            facts_drop_last(&all);
    }
    merge_all(&all, rewritten);
    facts_release(&all);
}

int tables_take_facts(struct database_connection *connection, const struct facts *facts,
                      struct bookings rewritten[BOOKING_KINDS], struct cms_error *err)
{
    struct string_table texts = { 0 }, changed[BOOKING_KINDS] = { 0 };
    int result = store_facts(connection, facts, &texts, changed, err);

    if (result == 0)
        merge_changed(&texts, changed, rewritten);
    for (int kind = 0; kind < BOOKING_KINDS; kind++) {
        if (result == 0)
            result = rewrite_rows(connection, kind, &changed[kind], &rewritten[kind], err);
        string_table_release(&changed[kind]);
    }
    string_table_release(&texts);
    return result;
}
