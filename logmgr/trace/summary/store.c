#include "logmgr/trace/summary/store.h"

#include <errno.h>

enum {
    PART_SIZE = 1 << 20
};

static int count_stored(struct cms *cms, const char *trace_id, uint64_t *count, struct cms_error *err)
{
    struct cms_query *query = cms_query_create(err);
    struct cms_stream *stream = NULL;
    char field[32];
    int event = -1;

    snprintf(field, sizeof(field), "trace=%s", trace_id);
    if (query && cms_query_add(query, "source", "trace", err) == 0 &&
        cms_query_add(query, "field", field, err) == 0 && cms_query_add(query, "count", "1", err) == 0)
        stream = cms_search(cms, query, err);
    *count = 0;
    while (stream && (event = cms_stream_next(stream, -1, err)) > 0)
        if (event == CMS_ROW)
            *count = (uint64_t)cms_row_number(cms_stream_row(stream), "count");
    cms_stream_close(stream);
    cms_query_destroy(query);
    return event < 0 ? -1 : 0;
}

static int send_part(struct cms_import *import, struct buffer *part, struct cms_error *err)
{
    if (part->failed)
        return cms_error_set(err, ENOMEM, "out of memory");
    if (buffer_len(part) && !cms_import_send(import, buffer_data(part), buffer_len(part), err))
        return -1;
    buffer_clear(part);
    return 0;
}

static int send_lines(struct cms_import *import, FILE *lines, uint64_t skipped, struct cms_error *err)
{
    struct buffer part = { 0 };
    char *line = NULL;
    size_t size = 0;
    int result = fseek(lines, 0, SEEK_SET) < 0 ? cms_error_set(err, errno, "temporary file: %m") : 0;

    for (uint64_t number = 0; result == 0 && getline(&line, &size, lines) > 0; number++) {
        if (number >= skipped)
            buffer_add_text(&part, line);
        if (buffer_len(&part) >= PART_SIZE)
            result = send_part(import, &part, err);
    }
    if (result == 0)
        result =
            ferror(lines) ? cms_error_set(err, errno, "temporary file: %m") : send_part(import, &part, err);
    buffer_release(&part);
    free(line);
    return result;
}

/* Records are stored in order, so those that an earlier run left are the first ones. */
int store_records(struct cms *cms, const struct records *records, uint64_t *known, struct cms_error *err)
{
    if (count_stored(cms, records->trace_id, known, err) < 0)
        return -1;
    struct cms_import *import = cms_import_open(cms, err);
    int result = !import || cms_import_set(import, "format", "export", err) < 0
                     ? -1
                     : send_lines(import, records->out, *known, err);
    cms_import_close(import);
    return result;
}
