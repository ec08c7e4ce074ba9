#include "stated/import/csv_cells.h"

#include "common/take.h"
#include "stated/import/formats.h"

/* Characters that come along when text is pasted into a sheet, and cannot be seen there. */
static const struct {
    const char *unseen, *plain;
} lookalikes[] = {
    { "\xc2\xa0", " " },     /* no-break space */
    { "\xe2\x80\xaf", " " }, /* narrow no-break space */
    { "\xe2\x80\x8b", "" },  /* zero-width space */
    { "\xef\xbb\xbf", "" },  /* the BOM of a file that was appended */
};

static const char *take_lookalike(struct span *rest)
{
    if ((unsigned char)take_peek(*rest) < 0x80)
        return NULL;
    for (size_t i = 0; i < ARRAY_SIZE(lookalikes); i++)
        if (take_text(rest, lookalikes[i].unseen))
            return lookalikes[i].plain;
    return NULL;
}

static void copy_char(struct span *rest, struct buffer *out)
{
    const char *plain = take_lookalike(rest);

    buffer_add_span(out, plain ? span_of(plain) : take_bytes(rest, 1));
}

static void skip_padding(struct csv_cursor *cursor)
{
    while (take_char(&cursor->rest, ' ') || (cursor->separator != '\t' && take_char(&cursor->rest, '\t')) ||
           take_lookalike(&cursor->rest))
        ;
}

static bool ends_cell(const struct csv_cursor *cursor)
{
    return !cursor->rest.len || cursor->rest.data[0] == '\n' || cursor->rest.data[0] == cursor->separator;
}

/* These return the cause of a failure, or NULL. */
static const char *copy_quoted(struct csv_cursor *cursor, struct buffer *out)
{
    /* Of two quotes, the second is text. */
    while (!take_char(&cursor->rest, '"') || take_peek(cursor->rest) == '"') {
        if (!cursor->rest.len)
            return "a quote opens and never closes";
        copy_char(&cursor->rest, out);
    }
    skip_padding(cursor);
    return ends_cell(cursor) ? NULL : "text follows a closing quote; inside quotes, write a quote twice";
}

static const char *copy_cell(struct csv_cursor *cursor, struct buffer *out)
{
    skip_padding(cursor);
    /* ="007" is how an export keeps Excel from dropping zeros. */
    if (take_char(&cursor->rest, '"') || take_text(&cursor->rest, "=\""))
        return copy_quoted(cursor, out);
    while (!ends_cell(cursor))
        copy_char(&cursor->rest, out);
    return NULL;
}

static void finish_cell(struct csv_cells *cells, size_t start)
{
    struct span cell = span_trim(span_after(buffer_span(&cells->text), start));

    if (cell.len)
        memmove(buffer_data(&cells->text) + start, cell.data, cell.len);
    buffer_truncate(&cells->text, start + cell.len);
    buffer_add_char(&cells->text, '\0');
    buffer_add(&cells->ends, &(uint32_t){ (uint32_t)buffer_len(&cells->text) }, sizeof(uint32_t));
    cells->count++;
    cells->filled += cell.len > 0;
}

int csv_take_row(struct csv_cursor *cursor, struct csv_cells *cells, struct cms_error *err)
{
    struct span whole = cursor->rest, line;

    buffer_clear(&cells->text);
    buffer_clear(&cells->ends);
    cells->count = cells->filled = 0;
    if (!whole.len)
        return 0;
    cursor->row++;
    do {
        size_t start = buffer_len(&cells->text);
        const char *failure = copy_cell(cursor, &cells->text);
        finish_cell(cells, start);
        if (failure || cells->text.failed || cells->ends.failed) {
            take_line(&whole, &line);
            cursor->rest = whole;
            return row_fail(cursor->row, err, "cell %zu: %s", cells->count,
                            failure ? failure : "out of memory");
        }
    } while (take_char(&cursor->rest, cursor->separator));
    take_char(&cursor->rest, '\n');
    return 1;
}

struct span csv_cell(const struct csv_cells *cells, size_t index)
{
    const uint32_t *ends = (const uint32_t *)buffer_data(&cells->ends);

    if (index >= cells->count)
        return span_of("");
    uint32_t start = index ? ends[index - 1] : 0;
    return span_make(buffer_data(&cells->text) + start, ends[index] - start - 1);
}

void csv_cells_release(struct csv_cells *cells)
{
    buffer_release(&cells->text);
    buffer_release(&cells->ends);
}
