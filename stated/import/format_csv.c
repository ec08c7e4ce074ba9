/* format_csv.c - the nodes in the rows below a CSV file's header. */
#include "common/fields.h"
#include "common/node_state.h"
#include "common/take.h"
#include "stated/import/csv_header.h"
#include "stated/import/formats.h"

#include <strings.h>

struct reader {
    struct node_file *file;
    struct csv_header header;
    struct csv_cursor cursor;
    struct csv_cells cells;
    struct buffer attrs, scratch;
    struct cms_error *err;
};

/* A row stands for one node, or for a node set whose c-names and aliases are dealt out in order. */
struct entry {
    struct node_row row;
    struct nodeset *names, *cnames, *aliases;
};

static bool is_one_of(struct span cell, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(cell.data, words[i]) == 0)
            return true;
    return false;
}

static bool says_nothing(struct span cell)
{
    static const char *const words[] = {
        "",    "-",    "--",   "?",       "n/a",          "#n/a",        "na",
        "nan", "none", "null", "unknown", "\xe2\x80\x93", "\xe2\x80\x94"
    };

    return is_one_of(cell, words, ARRAY_SIZE(words));
}

static int refuse_cell(const struct reader *reader, size_t index, const char *cause)
{
    struct span title = csv_cell(&reader->header.titles, index), cell = csv_cell(&reader->cells, index);

    return row_fail(reader->cursor.row, reader->err, "%.*s '%.*s' %s", SHOWN(title), SHOWN(cell), cause);
}

static int add_names(struct reader *reader, size_t index, struct nodeset *set)
{
    struct span cell = csv_cell(&reader->cells, index);
    struct buffer *expression = &reader->scratch;
    struct cms_error cause;

    buffer_clear(expression);
    for (size_t i = 0; i < cell.len; i++)
        buffer_add(expression, ascii_is_one_of(cell.data[i], ";|") ? "," : &cell.data[i], 1);
    if (cell.data[cell.len - 1] == ',' || cell.data[cell.len - 1] == ';')
        buffer_truncate(expression, cell.len - 1);
    if (nodeset_add(set, buffer_text(expression), &cause) < 0)
        return row_fail(reader->cursor.row, reader->err, "%s", cause.text);
    return 0;
}

/* In a node set "Login nodes" would be two nodes; in a sheet it is a heading or a remark. */
static bool has_words(struct span cell)
{
    for (size_t i = 1; i + 1 < cell.len; i++)
        if (ascii_is_alnum(cell.data[i - 1]) && ascii_is_space(cell.data[i])) {
            struct span rest = span_trim(span_after(cell, i));
            if (ascii_is_alnum(take_peek(rest)))
                return true;
        }
    return false;
}

static int read_quantity(struct reader *reader, size_t index, int64_t *value)
{
    const struct csv_column *column = &reader->header.columns[index];
    struct span cell = csv_cell(&reader->cells, index);

    if (column->role == CSV_NID && (*value = nid_of_name(cell)) >= 0)
        return 0;
    const char *cause = quantity_read(column->quantity, cell, column->unit,
                                      reader->cursor.separator == ';' ? ',' : '.', value);
    return cause ? refuse_cell(reader, index, cause) : 0;
}

static int read_attribute(struct reader *reader, size_t index)
{
    const struct csv_column *column = &reader->header.columns[index];
    struct span value = csv_cell(&reader->cells, index);
    int64_t number;

    if (column->quantity != QUANTITY_NONE) {
        if (read_quantity(reader, index, &number) < 0)
            return -1;
        buffer_clear(&reader->scratch);
        buffer_add_number(&reader->scratch, (uint64_t)number);
        value = buffer_span(&reader->scratch);
    }
    fields_add(&reader->attrs, string_table_get(&reader->header.keys, column->key), value);
    return 0;
}

static int read_state(const struct reader *reader, size_t index, struct node_row *row)
{
    int state = node_state_parse(csv_cell(&reader->cells, index), NULL);

    if (state < 0)
        return refuse_cell(
            reader, index,
            "is not up, suspect, drain, down or maint; to keep it as an attribute, rename the column");
    row->opinion.source = span_of("admin");
    row->opinion.state = span_of(node_state_name((enum node_state)state));
    return 0;
}

static int read_cell(struct reader *reader, size_t index, struct entry *entry)
{
    struct span cell = csv_cell(&reader->cells, index);
    struct node_row *row = &entry->row;
    struct span *const texts[] = { [CSV_CABINET] = &row->names.cabinet,
                                   [CSV_CHASSIS] = &row->names.chassis,
                                   [CSV_SLOT] = &row->names.slot,
                                   [CSV_TYPE] = &row->type,
                                   [CSV_REASON] = &row->opinion.reason };
    const struct csv_column *column = &reader->header.columns[index];
    bool is_free_text = column->role == CSV_ATTRIBUTE && column->quantity == QUANTITY_NONE;

    if (is_free_text ? !cell.len : says_nothing(cell))
        return 0;
    switch (column->role) {
    case CSV_UNNAMED:
        return row_fail(row->line, reader->err, "cell %zu holds '%.*s', but its column has no title",
                        index + 1, SHOWN(cell));
    case CSV_NAME:
        return has_words(cell) ? refuse_cell(reader, index, "has a space; put commas between several nodes")
                               : add_names(reader, index, entry->names);
    case CSV_ALIASES:
        return add_names(reader, index, entry->aliases);
    case CSV_CNAME:
        return add_names(reader, index, entry->cnames);
    case CSV_NID:
        return read_quantity(reader, index, &row->names.nid);
    case CSV_STATE:
        return read_state(reader, index, row);
    case CSV_ATTRIBUTE:
        return read_attribute(reader, index);
    default:
        *texts[column->role] = cell;
        return 0;
    }
}

static int add_node(struct reader *reader, struct entry *entry, size_t index)
{
    struct node_names *names = &entry->row.names;
    struct buffer *aliases = &reader->scratch;

    names->name = nodeset_name(entry->names, index);
    if (nodeset_count(entry->cnames))
        names->cname = nodeset_name(entry->cnames, index);
    buffer_clear(aliases);
    for (size_t i = index; i < nodeset_count(entry->aliases); i += nodeset_count(entry->names)) {
        struct span alias = nodeset_name(entry->aliases, i);
        if (span_equal(alias, names->name))
            continue;
        buffer_add_text(aliases, buffer_len(aliases) ? "," : "");
        buffer_add_span(aliases, alias);
    }
    names->aliases = buffer_span(aliases);
    if (aliases->failed || reader->attrs.failed)
        return row_fail(entry->row.line, reader->err, "out of memory");
    return node_file_add(reader->file, &entry->row, reader->err);
}

static int add_nodes(struct reader *reader, struct entry *entry)
{
    size_t count = nodeset_count(entry->names), cnames = nodeset_count(entry->cnames);
    size_t aliases = nodeset_count(entry->aliases), line = entry->row.line;

    if (!count)
        return row_fail(line, reader->err, "the node has no name");
    if (entry->row.opinion.reason.len && !entry->row.opinion.state.len)
        return row_fail(line, reader->err, "it has a reason, but no state");
    if (cnames && cnames != count)
        return row_fail(line, reader->err, "each node needs one c-name, but there are %zu for %zu", cnames,
                        count);
    if (aliases % count)
        return row_fail(line, reader->err, "each node needs aliases of its own, but there are %zu for %zu",
                        aliases, count);
    entry->row.attrs = buffer_span(&reader->attrs);
    for (size_t i = 0; i < count; i++)
        if (add_node(reader, entry, i) < 0)
            return -1;
    return 0;
}

static int read_entry(struct reader *reader)
{
    struct entry entry = {
        .row = { .line = reader->cursor.row, .given = reader->header.given, .names.nid = -1 },
        .names = nodeset_create(),
        .cnames = nodeset_create(),
        .aliases = nodeset_create()
    };
    int status = entry.names && entry.cnames && entry.aliases
                     ? 0
                     : row_fail(entry.row.line, reader->err, "out of memory");

    buffer_clear(&reader->attrs);
    for (size_t i = 0; status == 0 && i < reader->header.count; i++)
        status = read_cell(reader, i, &entry);
    if (status == 0)
        status = add_nodes(reader, &entry);
    nodeset_destroy(entry.names);
    nodeset_destroy(entry.cnames);
    nodeset_destroy(entry.aliases);
    return status;
}

/* As where two files were joined. */
static bool repeats_header(const struct reader *reader)
{
    for (size_t i = 0; i < reader->header.count; i++)
        if (!span_equal(csv_cell(&reader->cells, i), csv_cell(&reader->header.titles, i)))
            return false;
    return true;
}

static bool holds_no_node(const struct reader *reader)
{
    static const char *const sums[] = { "total", "totals", "grand total", "sum" };
    struct span first = csv_cell(&reader->cells, 0);
    bool is_comment =
        take_peek(first) == '#' && (reader->header.name_column == 0 || reader->cells.filled == 1);

    return !reader->cells.filled || is_comment || repeats_header(reader) ||
           is_one_of(csv_cell(&reader->cells, reader->header.name_column), sums, ARRAY_SIZE(sums));
}

/* A cell too many or too few may have shifted the others. */
static int check_width(const struct reader *reader)
{
    size_t count = reader->cells.count, expected = reader->header.count;

    while (count > expected && !csv_cell(&reader->cells, count - 1).len)
        count--;
    if (count == expected)
        return 0;
    return row_fail(reader->cursor.row, reader->err, "it has %zu cell%s, but the header has %zu%s", count,
                    count == 1 ? "" : "s", expected,
                    count > expected ? "; quote a cell that holds the separator" : "");
}

int csv_read(struct node_file *file, struct span text, struct cms_error *err)
{
    struct reader reader = { .file = file, .err = err };
    int status = csv_header_read(&reader.header, text, &reader.cursor, err);

    while (status >= 0 && (status = csv_take_row(&reader.cursor, &reader.cells, err)) > 0)
        if (!holds_no_node(&reader))
            status = check_width(&reader) < 0 ? -1 : read_entry(&reader);
    csv_header_release(&reader.header);
    csv_cells_release(&reader.cells);
    buffer_release(&reader.attrs);
    buffer_release(&reader.scratch);
    return status;
}
