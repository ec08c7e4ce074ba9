#include "cli/groups.h"

#include "cli/command.h"
#include "cli/show.h"
#include "common/text.h"
#include "common/units.h"

#include <ctype.h>

void groups_add_keys(struct groups *groups, const char *keys)
{
    for (const char *end; keys; keys = *end ? end + 1 : NULL) {
        end = strchrnul(keys, ',');
        struct span key = span_make(keys, (size_t)(end - keys));
        if (groups->key_count++ == GROUP_KEYS_MAX)
            exit(command_misuse("--by takes at most %d keys", GROUP_KEYS_MAX));
        groups->by_pattern |= span_is(key, "pattern");
        buffer_add_span(&groups->names, key);
        buffer_add_char(&groups->names, '\0');
    }
    if (groups->names.failed)
        exit(command_fail("out of memory"));
}

void groups_release(struct groups *groups)
{
    buffer_release(&groups->names);
}

static const char *following(const char *text)
{
    return text + strlen(text) + 1;
}

static void add_value(struct buffer *out, struct cms_row *row, const char *key)
{
    struct span value = span_of(cms_row_text(row, key));
    bool is_day = strcmp(key, "day") == 0;
    const size_t date_len = strlen("2026-12-24"), minute_len = strlen("2026-12-24T13:05");

    /* These are already in our zone. */
    if ((is_day || strcmp(key, "hour") == 0 || strcmp(key, "minute") == 0) && value.len > minute_len) {
        text_add_printable(out, span_make(value.data, date_len));
        if (!is_day) {
            buffer_add_char(out, ' ');
            text_add_printable(out, span_make(value.data + date_len + 1, minute_len - date_len - 1));
        }
    } else {
        text_add_printable(out, value.len ? value : span_of("-"));
    }
}

static void show_pattern(const struct groups *groups, struct cms_row *row, struct output *output)
{
    const char *key = buffer_data(&groups->names);

    show_tally(output, (uint64_t)cms_row_number(row, "count"), span_of(cms_row_text(row, "nodes")));
    for (size_t i = 0; i < groups->key_count; i++, key = following(key)) {
        if (strcmp(key, "pattern") != 0 && strcmp(key, "host") != 0) {
            add_value(&output->text, row, key);
            buffer_add_char(&output->text, ' ');
        }
    }
    output_add(output, COLOUR_NONE, span_of(cms_row_text(row, "pattern")));
    output_end_line(output);
}

static void add_header(struct groups *groups, struct output *output)
{
    const char *key = buffer_data(&groups->names);

    table_add(&groups->table, COLOUR_NONE, "COUNT");
    for (size_t i = 0; i < groups->key_count; i++, key = following(key)) {
        struct buffer *title = table_begin_cell(&groups->table, COLOUR_NONE);
        for (const char *c = key; *c; c++)
            buffer_add_char(title, (char)toupper((unsigned char)*c));
    }
    table_add_header(&groups->table, "FIRST LAST NODES", output);
}

static void add_row(struct groups *groups, struct cms_row *row, struct output *output)
{
    struct table *table = &groups->table;
    const char *key = buffer_data(&groups->names);

    units_add_count(table_begin_cell(table, COLOUR_NONE), (uint64_t)cms_row_number(row, "count"));
    for (size_t i = 0; i < groups->key_count; i++, key = following(key))
        add_value(table_begin_cell(table, COLOUR_NONE), row, key);
    table_add_time(table, cms_row_time(row, "first"));
    table_add_time(table, cms_row_time(row, "last"));
    show_add_short_nodes(table_begin_cell(table, COLOUR_CYAN), span_of(cms_row_text(row, "nodes")), true);
    table_end_row(table, output);
}

void groups_show_rest(struct output *output, void *context)
{
    table_finish(&((struct groups *)context)->table, output);
}

void groups_show_row(struct cms_row *row, struct output *output, void *context)
{
    struct groups *groups = context;

    if (groups->by_pattern) {
        show_pattern(groups, row, output);
        return;
    }
    groups->table.right_aligned = 1;
    if (!groups->started && output->terminal)
        add_header(groups, output);
    groups->started = true;
    add_row(groups, row, output);
}
