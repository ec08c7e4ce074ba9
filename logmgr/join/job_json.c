#include "logmgr/join/job_json.h"

#include "common/clock.h"
#include "common/text.h"
#include "common/timestamp.h"

enum form {
    AS_TEXT,
    AS_NUMBER,
    AS_TIME
};

/* The state comes first. A time's column is its key and "_time". */
static const struct {
    const char *key;
    enum form form;
} members[] = {
    { "state", AS_TEXT },     { "id", AS_TEXT },          { "step", AS_TEXT },
    { "array_id", AS_TEXT },  { "scheduler", AS_TEXT },   { "cluster", AS_TEXT },
    { "name", AS_TEXT },      { "user", AS_TEXT },        { "uid", AS_NUMBER },
    { "account", AS_TEXT },   { "partition", AS_TEXT },   { "exit_code", AS_NUMBER },
    { "signal", AS_NUMBER },  { "submit", AS_TIME },      { "start", AS_TIME },
    { "end", AS_TIME },       { "nodes", AS_TEXT },       { "node_count", AS_NUMBER },
    { "exec_host", AS_TEXT }, { "reservation", AS_TEXT }, { "apid", AS_TEXT },
    { "batch_id", AS_TEXT },
};

struct writing {
    struct buffer *out;
    bool has_completed;
};

static void add_members(const struct span *columns, void *context)
{
    struct writing *writing = context;
    struct buffer *out = writing->out;

    writing->has_completed = span_is(columns[0], "COMPLETED");
    for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
        if (!columns[i].len)
            continue;
        buffer_printf(out, "\"%s\":", members[i].key);
        if (members[i].form == AS_TEXT) {
            text_add_json(out, columns[i]);
        } else if (members[i].form == AS_NUMBER) {
            buffer_add_span(out, columns[i]);
        } else {
            buffer_add_char(out, '"');
            timestamp_add(out, strtoll(columns[i].data, NULL, 10));
            buffer_add_char(out, '"');
        }
        buffer_add_char(out, ',');
    }
    if (span_is(columns[ARRAY_SIZE(members)], "1"))
        buffer_add_text(out, "\"end_unknown\":true,");
}

int job_json_add(struct buffer *out, struct database_connection *connection, int64_t run, bool *has_completed,
                 struct cms_error *err)
{
    struct writing writing = { out, false };
    struct buffer sql = { 0 };

    for (size_t i = 0; i < ARRAY_SIZE(members); i++)
        buffer_printf(&sql, "%s`%s%s`", i ? ", " : "SELECT ", members[i].key,
                      members[i].form == AS_TIME ? "_time" : "");
    buffer_add_text(
        &sql, ", start_time IS NOT NULL AND end_time IS NULL AND until_time <= ? FROM job_run WHERE run = ?");
    int64_t found =
        database_query(connection, buffer_text(&sql), DB_VALUES(DB_NUMBER(clock_now()), DB_NUMBER(run)),
                       add_members, &writing, err);
    buffer_release(&sql);
    *has_completed = writing.has_completed;
    return (int)found;
}
