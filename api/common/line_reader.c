#include "common/line_reader.h"

#include <errno.h>

static void read_more(struct line_reader *reader)
{
    buffer_consume(&reader->text, reader->start);
    reader->start = 0;
    if (buffer_len(&reader->text) > reader->max_len) {
        buffer_truncate(&reader->text, reader->max_len);
        reader->dropping = true;
    }
    reader->searched = buffer_len(&reader->text);

    int result = source_read(reader->source, &reader->text, &reader->failure);
    reader->at_end = result <= 0;
    reader->failed = result < 0;
}

static struct span take_line(struct line_reader *reader, size_t end, size_t next)
{
    struct span line = span_make(buffer_data(&reader->text) + reader->start, end - reader->start);

    if (reader->dropping || line.len > reader->max_len) {
        line.len = reader->max_len;
        reader->cut_lines++;
    }
    reader->dropping = reader->allows_cr = false;
    reader->start = reader->searched = next;
    return line;
}

static const char *find_line_end(struct line_reader *reader, struct span text)
{
    if (reader->allows_cr && text.len && (reader->at_end || text.len > reader->max_len)) {
        size_t len = text.len < reader->max_len ? text.len : reader->max_len;
        reader->allows_cr = false;
        reader->ends_in_cr = memchr(text.data, '\r', len) && !memchr(text.data, '\n', len);
        reader->searched = 0;
    }
    if (reader->searched >= text.len)
        return NULL;
    return memchr(text.data + reader->searched, reader->ends_in_cr ? '\r' : '\n',
                  text.len - reader->searched);
}

int line_reader_next(struct line_reader *reader, struct span *line, struct cms_error *err)
{
    for (;; read_more(reader)) {
        struct span text = buffer_span(&reader->text);
        const char *newline = find_line_end(reader, text);
        if (newline) {
            *line = take_line(reader, (size_t)(newline - text.data), (size_t)(newline - text.data) + 1);
            return 1;
        }
        if (reader->failed)
            return cms_error_set(err, EIO, "%s", reader->failure.text);
        if (reader->at_end && reader->start == text.len)
            return 0;
        if (reader->at_end) {
            *line = take_line(reader, text.len, text.len);
            return 1;
        }
    }
}

void line_reader_release(struct line_reader *reader)
{
    source_destroy(reader->source);
    buffer_release(&reader->text);
}
