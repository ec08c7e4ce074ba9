/* format_scontrol.c - the nodes of "scontrol show node", with or without -o. */
#include "common/fields.h"
#include "common/record.h"
#include "common/slurm_text.h"
#include "common/string_table.h"
#include "common/take.h"
#include "stated/import/formats.h"

/* What describes the node, rather than its load at that moment. */
static const struct {
    const char *field, *key;
} attributes[] = {
    { "Arch", "arch" },
    { "CPUTot", "cpus" },
    { "Sockets", "sockets" },
    { "CoresPerSocket", "cores_per_socket" },
    { "ThreadsPerCore", "threads_per_core" },
    { "RealMemory", "memory_mb" },
    { "AvailableFeatures", "features" },
    { "Gres", "gres" },
    { "Partitions", "partitions" },
};

enum {
    NAME,
    HOST_NAME,
    ADDRESS,
    STATE,
    REASON,
    FIELDS
};
static const char *const field_keys[FIELDS] = { "NodeName", "NodeHostName", "NodeAddr", "State", "Reason" };

struct reader {
    struct node_file *file;
    struct string_table seen, shared; /* names and addresses in lower case; those that several nodes have */
    struct buffer attrs, aliases, reason;
};

bool scontrol_is_format_of(struct span text)
{
    struct span record;

    return slurm_take_record(&text, &record) && span_starts_with(record, "NodeName=");
}

/* attrs may be NULL. */
static void split_record(struct span record, struct span fields[FIELDS], struct buffer *attrs)
{
    struct span key, value;
    unsigned added = 0;

    while (slurm_take_field(&record, &key, &value)) {
        for (size_t i = 0; i < FIELDS; i++)
            if (!fields[i].len && span_is(key, field_keys[i]))
                fields[i] = value;
        for (size_t i = 0; attrs && value.len && i < ARRAY_SIZE(attributes); i++) {
            if (!(added & 1U << i) && span_is(key, attributes[i].field)) {
                fields_add(attrs, span_of(attributes[i].key), value);
                added |= 1U << i;
            }
        }
    }
}

static struct span lower_name(struct span name, char out[RECORD_NAME_MAX])
{
    return ascii_copy_lower(out,
                            span_make(name.data, name.len < RECORD_NAME_MAX ? name.len : RECORD_NAME_MAX));
}

static bool repeats_earlier(const struct span fields[FIELDS], size_t index)
{
    char own[RECORD_NAME_MAX], other[RECORD_NAME_MAX];

    for (size_t i = NAME; i < index; i++)
        if (span_equal(lower_name(fields[index], own), lower_name(fields[i], other)))
            return true;
    return false;
}

static bool find_shared_names(struct reader *reader, struct span text)
{
    char lower[RECORD_NAME_MAX];

    for (struct span record; slurm_take_record(&text, &record);) {
        struct span fields[FIELDS] = { 0 };
        split_record(record, fields, NULL);
        for (size_t i = NAME; i <= ADDRESS; i++) {
            struct span name = lower_name(fields[i], lower);
            if (!repeats_earlier(fields, i) &&
                string_table_add(string_table_find(&reader->seen, name) < 0 ? &reader->seen : &reader->shared,
                                 name) < 0)
                return false;
        }
    }
    return true;
}

static bool is_loopback(struct span name)
{
    return span_starts_with(name, "localhost") || span_starts_with(name, "127.") || span_is(name, "::1");
}

static void list_aliases(struct reader *reader, const struct span fields[FIELDS])
{
    char lower[RECORD_NAME_MAX];

    buffer_clear(&reader->aliases);
    for (size_t i = HOST_NAME; i <= ADDRESS; i++) {
        struct span name = lower_name(fields[i], lower);
        if (!name.len || repeats_earlier(fields, i) || is_loopback(name) ||
            string_table_find(&reader->shared, name) >= 0)
            continue;
        buffer_add_text(&reader->aliases, buffer_len(&reader->aliases) ? "," : "");
        buffer_add_span(&reader->aliases, fields[i]);
    }
}

static void read_opinion(struct reader *reader, const struct span fields[FIELDS], struct node_row *row)
{
    struct slurm_reason reason = slurm_split_reason(fields[REASON]);
    bool known;
    const char *state = slurm_node_state(fields[STATE], &known);

    row->opinion.source = span_of("scheduler");
    row->opinion.state = span_of(state);
    row->opinion.set_by = reason.who;
    if (state && slurm_reason_dates(state))
        row->opinion.since = reason.when;
    buffer_clear(&reader->reason);
    buffer_add_span(&reader->reason, reason.text);
    if (!known)
        buffer_printf(&reader->reason, reason.text.len ? " (%.*s)" : "%.*s", (int)fields[STATE].len,
                      fields[STATE].data);
    row->opinion.reason = buffer_span(&reader->reason);
}

static int read_node(struct reader *reader, struct span record, size_t line, struct cms_error *err)
{
    struct span fields[FIELDS] = { 0 };

    buffer_clear(&reader->attrs);
    split_record(record, fields, &reader->attrs);
    if (!fields[NAME].len || !fields[STATE].len)
        return row_fail(line, err, "%s= is missing; this is not a whole record of 'scontrol show node'",
                        field_keys[fields[NAME].len ? STATE : NAME]);
    list_aliases(reader, fields);

    struct node_row row = {
        .line = line,
        .given = buffer_len(&reader->aliases) ? NODE_COLUMN_ALIASES : 0,
        .names = { .name = fields[NAME], .nid = -1, .aliases = buffer_span(&reader->aliases) },
        .attrs = buffer_span(&reader->attrs)
    };
    read_opinion(reader, fields, &row);
    if (reader->attrs.failed || reader->aliases.failed || reader->reason.failed)
        return row_fail(line, err, "out of memory");
    return node_file_add(reader->file, &row, err);
}

/* A prompt or a heading may stand between records; the remains of one must not be dropped in silence. */
static int check_gap(struct span gap, size_t *line, struct cms_error *err)
{
    for (struct span text; take_line(&gap, &text); ++*line)
        if (slurm_field(text, field_keys[STATE]).len)
            return row_fail(*line, err, "this belongs to no node: a record starts with NodeName=");
    return 0;
}

static int read_nodes(struct reader *reader, struct span text, struct cms_error *err)
{
    struct span rest = text, record;
    size_t line = 1;

    while (slurm_take_record(&rest, &record)) {
        if (check_gap(span_make(text.data, (size_t)(record.data - text.data)), &line, err) < 0 ||
            read_node(reader, record, line, err) < 0)
            return -1;
        for (; record.data < rest.data; record.data++)
            line += *record.data == '\n';
        text = rest;
    }
    return check_gap(text, &line, err);
}

int scontrol_read(struct node_file *file, struct span text, struct cms_error *err)
{
    struct reader reader = { .file = file };
    int status =
        find_shared_names(&reader, text) ? read_nodes(&reader, text, err) : row_fail(1, err, "out of memory");

    string_table_release(&reader.seen);
    string_table_release(&reader.shared);
    buffer_release(&reader.attrs);
    buffer_release(&reader.aliases);
    buffer_release(&reader.reason);
    return status;
}
