/* format_xtdb2proc.c - the processor table of a Cray's service database: a line of key=value,... a node. */
#include "common/fields.h"
#include "common/take.h"
#include "stated/import/formats.h"

#include <stdio.h>

enum {
    NID,
    CABINET_COLUMN,
    CABINET_ROW,
    CAGE,
    SLOT,
    CPU,
    NUMBERS
};
static const char *const number_keys[NUMBERS] = { "processor_id", "cab_position", "cab_row",
                                                  "cage",         "slot",         "cpu" };
static const char *const attribute_keys[] = { "x_coord", "y_coord", "z_coord", "alloc_mode" };

static const struct {
    const char *status, *state;
} states[] = {
    { "up", "up" },          { "suspect", "suspect" }, { "down", "down" },
    { "admindown", "down" }, { "unavail", "down" },    { "route", "down" },
};

/* Without its quotes; empty for null, or if the key is absent. */
static struct span value_of(struct span rest, const char *key)
{
    while (rest.len) {
        struct span found = span_trim(take_until(&rest, '='));
        take_char(&rest, '=');
        bool quoted = take_char(&rest, '\'');
        struct span value = span_trim(take_until(&rest, quoted ? '\'' : ','));
        if (span_is(found, key))
            return (quoted ? rest.len > 0 : !span_is(value, "null")) ? value : span_of("");
        take_until(&rest, ',');
        take_char(&rest, ',');
    }
    return span_of("");
}

static bool is_blank_or_comment(struct span line)
{
    line = span_trim(line);
    return !line.len || line.data[0] == '#';
}

bool xtdb2proc_is_format_of(struct span text)
{
    static const char mark[] = ",processor_status=";

    return memmem(text.data, text.len, mark, sizeof(mark) - 1) != NULL;
}

static int read_numbers(struct span line, size_t number, int values[NUMBERS], struct cms_error *err)
{
    for (size_t i = 0; i < NUMBERS; i++) {
        struct span value = value_of(line, number_keys[i]), rest = value;
        if (!value.len)
            return row_fail(number, err, "%s is missing", number_keys[i]);
        if (!take_number(&rest, 1, 9, &values[i]) || rest.len)
            return row_fail(number, err, "%s '%.*s' is not a number", number_keys[i], SHOWN(value));
    }
    return 0;
}

static const char *state_of(struct span status)
{
    for (size_t i = 0; i < ARRAY_SIZE(states); i++)
        if (span_is(status, states[i].status))
            return states[i].state;
    return "suspect";
}

static int read_node(struct node_file *file, struct span line, size_t number, struct buffer *attrs,
                     struct cms_error *err)
{
    struct span status = value_of(line, "processor_status");
    char name[16], cname[64], reason[96] = "";
    int values[NUMBERS] = { 0 };

    if (read_numbers(line, number, values, err) < 0)
        return -1;
    if (!status.len)
        return row_fail(number, err, "processor_status is missing");
    snprintf(name, sizeof(name), "nid%05d", values[NID]);
    snprintf(cname, sizeof(cname), "c%d-%dc%ds%dn%d", values[CABINET_COLUMN], values[CABINET_ROW],
             values[CAGE], values[SLOT], values[CPU]);
    if (!span_is(status, "up"))
        snprintf(reason, sizeof(reason), "processor_status is %.*s", SHOWN(status));
    buffer_clear(attrs);
    for (size_t i = 0; i < ARRAY_SIZE(attribute_keys); i++) {
        struct span value = value_of(line, attribute_keys[i]);
        if (value.len)
            fields_add(attrs, span_of(attribute_keys[i]), value);
    }

    struct node_row row = {
        .line = number,
        .given = NODE_COLUMN_CNAME | NODE_COLUMN_NID | NODE_COLUMN_TYPE,
        .names = { .name = span_of(name), .cname = span_of(cname), .nid = values[NID] },
        .type = value_of(line, "processor_type"),
        .attrs = buffer_span(attrs),
        .opinion = { .source = span_of("hardware"),
                     .state = span_of(state_of(status)),
                     .reason = span_of(reason) },
    };
    return attrs->failed ? row_fail(number, err, "out of memory") : node_file_add(file, &row, err);
}

int xtdb2proc_read(struct node_file *file, struct span text, struct cms_error *err)
{
    struct buffer attrs = { 0 };
    struct span line;
    int status = 0;

    for (size_t number = 1; status == 0 && take_line(&text, &line); number++)
        if (!is_blank_or_comment(line))
            status = read_node(file, line, number, &attrs, err);
    buffer_release(&attrs);
    return status;
}
