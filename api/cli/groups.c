#include "cli/groups.h"

#include "cli/command.h"
#include "cli/show.h"
#include "common/text.h"
#include "common/units.h"

#include <ctype.h>

enum {
    HELD_ROWS_MAX = 1000,
    HELD_BYTES_MAX = 4 << 20,
    COLUMN_WIDTH_MAX = 40 /* one long value does not push every row apart */
};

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
    buffer_release(&groups->cells);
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

/* A row's cells are its count, its keys, first and last, which are aligned, and then its nodes. */
static size_t aligned_columns(const struct groups *groups)
{
    return groups->key_count + 3;
}

static size_t width_of(const char *cell)
{
    size_t width = 0;

    for (; *cell; cell++)
        width += (*cell & 0xc0) != 0x80;
    return width;
}

static void hold_header(struct groups *groups)
{
    static const char before[] = "COUNT", after[] = "FIRST\0LAST\0NODES";

    buffer_add(&groups->cells, before, sizeof(before));
    for (size_t i = 0; i < buffer_len(&groups->names); i++)
        buffer_add_char(&groups->cells, (char)toupper((unsigned char)buffer_data(&groups->names)[i]));
    buffer_add(&groups->cells, after, sizeof(after));
    groups->held++;
}

static void hold_row(struct groups *groups, struct cms_row *row)
{
    struct buffer *cells = &groups->cells;
    const char *key = buffer_data(&groups->names);

    units_add_count(cells, (uint64_t)cms_row_number(row, "count"));
    buffer_add_char(cells, '\0');
    for (size_t i = 0; i < groups->key_count; i++, key = following(key)) {
        add_value(cells, row, key);
        buffer_add_char(cells, '\0');
    }
    show_add_time(cells, cms_row_time(row, "first"));
    buffer_add_char(cells, '\0');
    show_add_time(cells, cms_row_time(row, "last"));
    buffer_add_char(cells, '\0');
    buffer_add_span(cells, span_of(cms_row_text(row, "nodes")));
    buffer_add_char(cells, '\0');
    groups->held++;
}

static void measure(struct groups *groups)
{
    const char *cell = buffer_data(&groups->cells);

    for (size_t row = 0; row < groups->held; row++, cell = following(cell)) {
        for (size_t column = 0; column < aligned_columns(groups); column++, cell = following(cell)) {
            size_t width = width_of(cell);
            if (width > groups->widths[column] && width <= COLUMN_WIDTH_MAX)
                groups->widths[column] = width;
        }
    }
}

/* Returns the next row's first cell. */
static const char *show_cells(const struct groups *groups, const char *cell, struct output *output)
{
    for (size_t column = 0; column < aligned_columns(groups); column++, cell = following(cell)) {
        size_t width = width_of(cell);
        int padding = groups->widths[column] > width ? (int)(groups->widths[column] - width) : 0;
        buffer_printf(&output->text, "%*s%s%*s  ", column ? 0 : padding, "", cell, column ? padding : 0, "");
    }
    show_nodes(output, span_of(cell));
    output_end_line(output);
    return following(cell);
}

void groups_show_rest(struct output *output, void *context)
{
    struct groups *groups = context;
    const char *cell = buffer_data(&groups->cells);

    output->text.failed |= groups->cells.failed;
    if (groups->cells.failed)
        return;
    measure(groups);
    for (; groups->held > 0; groups->held--)
        cell = show_cells(groups, cell, output);
    buffer_clear(&groups->cells);
}

void groups_show_row(struct cms_row *row, struct output *output, void *context)
{
    struct groups *groups = context;

    if (groups->by_pattern) {
        show_pattern(groups, row, output);
        return;
    }
    if (!groups->started && output->terminal)
        hold_header(groups);
    groups->started = true;
    hold_row(groups, row);
    if (groups->held >= HELD_ROWS_MAX || buffer_len(&groups->cells) >= HELD_BYTES_MAX)
        groups_show_rest(output, groups);
}
