#include "cli/table.h"

#include "cli/show.h"
#include "common/text.h"

enum {
    HELD_ROWS_MAX = 1000,
    HELD_BYTES_MAX = 4 << 20,
    COLUMN_WIDTH_MAX = 48, /* one long value does not push every row apart */
    GAP = 2
};

/* Its text runs up to the start of the next. */
struct cell {
    size_t start, column;
    const char *colour;
};

struct buffer *table_begin_cell(struct table *table, const char *colour)
{
    const struct cell cell = { buffer_len(&table->texts), table->column, colour };

    if (table->column < TABLE_COLUMNS_MAX)
        buffer_add(&table->cells, &cell, sizeof(cell));
    table->column++;
    return &table->texts;
}

void table_add(struct table *table, const char *colour, const char *text)
{
    text_add_printable(table_begin_cell(table, colour), span_of(text && *text ? text : "-"));
}

void table_add_time(struct table *table, int64_t time)
{
    if (time)
        show_add_time(table_begin_cell(table, COLOUR_NONE), time);
    else
        table_add(table, COLOUR_NONE, NULL);
}

void table_add_header(struct table *table, const char *titles, struct output *output)
{
    for (const char *end; titles; titles = *end ? end + 1 : NULL) {
        end = strchrnul(titles, ' ');
        buffer_add(table_begin_cell(table, COLOUR_NONE), titles, (size_t)(end - titles));
    }
    table_end_row(table, output);
}

/* False past the last. */
static bool cell_at(struct table *table, size_t index, struct cell *cell, struct span *text)
{
    size_t count = buffer_len(&table->cells) / sizeof(*cell);
    struct cell next = { .start = buffer_len(&table->texts) };

    if (index >= count)
        return false;
    memcpy(cell, buffer_data(&table->cells) + index * sizeof(*cell), sizeof(*cell));
    if (index + 1 < count)
        memcpy(&next, buffer_data(&table->cells) + (index + 1) * sizeof(next), sizeof(next));
    *text = span_make(buffer_text(&table->texts) + cell->start, next.start - cell->start);
    return true;
}

static size_t width_of(struct span text)
{
    size_t width = 0;

    for (size_t i = 0; i < text.len; i++)
        width += (text.data[i] & 0xc0) != 0x80;
    return width;
}

static void measure(struct table *table)
{
    struct cell cell;
    struct span text;

    for (size_t i = 0; cell_at(table, i, &cell, &text); i++) {
        size_t width = width_of(text);
        if (width > table->widths[cell.column] && width <= COLUMN_WIDTH_MAX)
            table->widths[cell.column] = width;
    }
}

/* Spaces are owed until there is text to put after them, so that no line ends in any. */
static void show_held(struct table *table, struct output *output)
{
    struct cell cell;
    struct span text;
    size_t owed = 0, index = 0;

    buffer_text(&table->texts);
    if (table->cells.failed || table->texts.failed) {
        output->text.failed = true;
        buffer_clear(&table->cells);
    }
    measure(table);
    for (; cell_at(table, index, &cell, &text); index++) {
        size_t width = width_of(text), room = table->widths[cell.column];
        size_t padding = room > width ? room - width : 0;
        bool right = table->right_aligned >> cell.column & 1;
        if (cell.column == 0 && index > 0)
            output_end_line(output);
        owed = (cell.column ? owed + GAP : 0) + (right ? padding : 0);
        if (text.len) {
            buffer_printf(&output->text, "%*s", (int)owed, "");
            output_add(output, cell.colour, text);
            owed = 0;
        }
        owed += right ? 0 : padding;
    }
    if (index > 0)
        output_end_line(output);
    buffer_clear(&table->cells);
    buffer_clear(&table->texts);
    table->rows = 0;
}

void table_end_row(struct table *table, struct output *output)
{
    table->column = 0;
    if (++table->rows >= HELD_ROWS_MAX || buffer_len(&table->texts) >= HELD_BYTES_MAX)
        show_held(table, output);
}

void table_finish(struct table *table, struct output *output)
{
    show_held(table, output);
    buffer_release(&table->cells);
    buffer_release(&table->texts);
}
