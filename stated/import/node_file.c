/* node_file.c - telling a file's format, and checking and keeping its rows. */
#include "stated/import/formats.h"

#include "common/saved_text.h"
#include "common/string_table.h"
#include "common/take.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

static const size_t text_offsets[] = {
    offsetof(struct node_row, names.name),     offsetof(struct node_row, names.cname),
    offsetof(struct node_row, names.aliases),  offsetof(struct node_row, names.cabinet),
    offsetof(struct node_row, names.chassis),  offsetof(struct node_row, names.slot),
    offsetof(struct node_row, type),           offsetof(struct node_row, attrs),
    offsetof(struct node_row, opinion.source), offsetof(struct node_row, opinion.state),
    offsetof(struct node_row, opinion.reason), offsetof(struct node_row, opinion.set_by),
    offsetof(struct node_row, opinion.since),
};

struct kept_row {
    int64_t nid;
    uint32_t line, given;
    uint32_t texts[ARRAY_SIZE(text_offsets)];
};

struct node_file {
    const char *format;
    struct buffer rows;
    struct string_table texts; /* most repeat from row to row */
    struct inventory *names;   /* finds clashes while the file is read */
};

int row_fail(size_t line, struct cms_error *err, const char *format, ...)
{
    struct cms_error cause;
    va_list args;

    va_start(args, format);
    vsnprintf(cause.text, sizeof(cause.text), format, args);
    va_end(args);
    return cms_error_set(err, EINVAL, "row %zu: %s", line, cause.text);
}

static bool is_name_char(char c)
{
    return ascii_is_alnum(c) || ascii_is_one_of(c, "-_.:");
}

static int check_name(size_t line, const char *what, struct span name, struct cms_error *err)
{
    if (!span_consists_of(name, is_name_char) || name.data[0] == '-')
        return row_fail(line, err, "the %s '%.*s' is not a host name: use letters, digits and - _ . :", what,
                        SHOWN(name));
    if (span_consists_of(name, ascii_is_digit))
        return row_fail(line, err, "the %s '%.*s' is only a number, which would be taken for a nid", what,
                        SHOWN(name));
    return 0;
}

static int check_names(const struct node_row *row, struct cms_error *err)
{
    if (!row->names.name.len)
        return row_fail(row->line, err, "the node has no name");
    if (check_name(row->line, "name", row->names.name, err) < 0 ||
        (row->names.cname.len && check_name(row->line, "c-name", row->names.cname, err) < 0))
        return -1;
    for (struct span rest = row->names.aliases; rest.len; take_char(&rest, ','))
        if (check_name(row->line, "alias", take_until(&rest, ','), err) < 0)
            return -1;
    return 0;
}

static int refuse_clash(const struct node_file *file, const struct node_row *row, struct cms_error *err)
{
    struct cms_error cause;

    if (inventory_add(file->names, &row->names, &cause) >= 0)
        return 0;
    int other = inventory_find(file->names, row->names.name);
    if (other >= 0 && span_equal(inventory_names(file->names, (size_t)other).name, row->names.name))
        return row_fail(row->line, err, "the node %.*s is already in row %zu", SHOWN(row->names.name),
                        node_file_row(file, (size_t)other).line);
    return row_fail(row->line, err, "%s", cause.text);
}

static bool keep(struct node_file *file, const struct node_row *row)
{
    struct kept_row kept = { .nid = row->names.nid, .line = (uint32_t)row->line, .given = row->given };

    for (size_t i = 0; i < ARRAY_SIZE(text_offsets); i++) {
        int number =
            string_table_add(&file->texts, *(const struct span *)((const char *)row + text_offsets[i]));
        if (number < 0)
            return false;
        kept.texts[i] = (uint32_t)number;
    }
    buffer_add(&file->rows, &kept, sizeof(kept));
    return !file->rows.failed;
}

int node_file_add(struct node_file *file, const struct node_row *row, struct cms_error *err)
{
    struct node_row whole = *row;

    if (node_file_count(file) == NODESET_MAX_NAMES)
        return row_fail(row->line, err, "the file has more than %d nodes", NODESET_MAX_NAMES);
    if (check_names(row, err) < 0)
        return -1;
    if (whole.names.nid < 0 && (whole.names.nid = nid_of_name(row->names.name)) >= 0)
        whole.given |= NODE_COLUMN_NID;
    if (refuse_clash(file, &whole, err) < 0)
        return -1;
    return keep(file, &whole) ? 0 : row_fail(row->line, err, "out of memory");
}

static int refuse_binary(struct span bytes, struct cms_error *err)
{
    static const struct {
        const char *magic, *cause;
    } kinds[] = {
        { "PK\x03\x04", "this is a workbook (.xlsx or .ods) or a ZIP archive; save the sheet as CSV" },
        { "\xd0\xcf\x11\xe0", "this is an Excel workbook (.xls); save the sheet as CSV" },
        { "\x1f\x8b", "this file is compressed; unpack it with gunzip" },
    };

    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
        if (span_starts_with(bytes, kinds[i].magic))
            return row_fail(1, err, "%s", kinds[i].cause);
    return 0;
}

static int read_text(struct node_file *file, struct span text, struct cms_error *err)
{
    if (scontrol_is_format_of(text)) {
        file->format = "scontrol";
        return scontrol_read(file, text, err);
    }
    if (xtdb2proc_is_format_of(text)) {
        file->format = "xtdb2proc";
        return xtdb2proc_read(file, text, err);
    }
    file->format = "csv";
    return csv_read(file, text, err);
}

static int read_bytes(struct node_file *file, struct span bytes, struct buffer *text, struct cms_error *err)
{
    buffer_add_span(text, bytes);
    if (refuse_binary(bytes, err) < 0 || saved_text_tidy(text, err) < 0 || saved_text_to_utf8(text, err) < 0)
        return -1;
    if (!span_trim(buffer_span(text)).len)
        return cms_error_set(err, EINVAL, "the file is empty");
    if (read_text(file, buffer_span(text), err) < 0)
        return -1;
    return node_file_count(file) ? 0 : cms_error_set(err, EINVAL, "the file lists no nodes");
}

struct node_file *node_file_read(struct span bytes, struct cms_error *err)
{
    struct node_file *file = calloc(1, sizeof(*file));
    struct buffer text = { 0 };

    if (!file || !(file->names = inventory_create())) {
        free(file);
        cms_error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    int status = read_bytes(file, bytes, &text, err);
    buffer_release(&text);
    inventory_destroy(file->names);
    if (status == 0)
        return file;
    node_file_destroy(file);
    return NULL;
}

void node_file_destroy(struct node_file *file)
{
    if (!file)
        return;
    buffer_release(&file->rows);
    string_table_release(&file->texts);
    free(file);
}

const char *node_file_format(const struct node_file *file)
{
    return file->format;
}

size_t node_file_count(const struct node_file *file)
{
    return buffer_len(&file->rows) / sizeof(struct kept_row);
}

struct node_row node_file_row(const struct node_file *file, size_t index)
{
    const struct kept_row *kept = (const struct kept_row *)buffer_data(&file->rows) + index;
    struct node_row row = { .line = kept->line, .given = kept->given, .names.nid = kept->nid };

    for (size_t i = 0; i < ARRAY_SIZE(text_offsets); i++)
        *(struct span *)((char *)&row + text_offsets[i]) = string_table_get(&file->texts, kept->texts[i]);
    return row;
}
