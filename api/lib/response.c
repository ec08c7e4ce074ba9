#include "lib/response.h"

#include <errno.h>
#include <strings.h>

enum {
    HEAD_MAX = 65536,
    BODY_LINE_MAX = 64 << 20 /* the node set of a million odd names fits */
};

enum state {
    AT_STATUS,
    AT_HEADER,
    AT_CHUNK_SIZE,
    AT_DATA,
    AT_CHUNK_END,
    AT_END
};

enum framing {
    BY_CLOSING,
    BY_LENGTH,
    BY_CHUNKS
};

static bool take_line(struct span *rest, struct span *line)
{
    const char *end = rest->len ? memchr(rest->data, '\n', rest->len) : NULL;

    if (!end)
        return false;
    *line = span_make(rest->data, (size_t)(end - rest->data));
    *rest = span_after(*rest, line->len + 1);
    line->len -= line->len && end[-1] == '\r';
    return true;
}

/* The text lies in a line that has its line end after it, where strtoull() stops at the latest. */
static bool read_size(struct span text, int base, uint64_t *size)
{
    char *end;

    if (!text.len || !text.data[0] || !strchr("0123456789abcdefABCDEF", text.data[0]))
        return false;
    *size = strtoull(text.data, &end, base);
    return end > text.data && *size < INT64_MAX && *end && strchr("; \t\r\n", *end);
}

static bool header_value(struct span line, const char *name, struct span *value)
{
    size_t len = strlen(name);

    if (line.len < len || strncasecmp(line.data, name, len) != 0)
        return false;
    while (len < line.len && (line.data[len] == ' ' || line.data[len] == '\t'))
        len++;
    *value = span_after(line, len);
    return true;
}

static bool read_status(struct response *response, struct span line)
{
    uint64_t status;

    if (!span_starts_with(line, "HTTP/1.") || line.len < strlen("HTTP/1.1 200") ||
        !read_size(span_after(line, strlen("HTTP/1.1 ")), 10, &status) || status < 200 || status > 599)
        return false;
    response->status = (int)status;
    response->state = AT_HEADER;
    return true;
}

static bool read_header(struct response *response, struct span line)
{
    struct span value;

    if (line.len == 0) {
        response->state = response->framing == BY_CHUNKS ? AT_CHUNK_SIZE : AT_DATA;
    } else if (header_value(line, "Transfer-Encoding:", &value)) {
        response->framing = BY_CHUNKS;
        return header_value(value, "chunked", &value) && value.len == 0;
    } else if (header_value(line, "Cms-Change:", &value)) {
        return read_size(value, 10, &response->change);
    } else if (header_value(line, "Content-Length:", &value) && response->framing != BY_CHUNKS) {
        response->framing = BY_LENGTH;
        return read_size(value, 10, &response->left);
    }
    return (response->head_len += line.len) <= HEAD_MAX;
}

static bool read_framing_line(struct response *response, struct span line)
{
    switch (response->state) {
    case AT_STATUS:
        return read_status(response, line);
    case AT_HEADER:
        return read_header(response, line);
    case AT_CHUNK_END:
        response->state = AT_CHUNK_SIZE;
        return line.len == 0;
    default:
        if (!read_size(line, 16, &response->left))
            return false;
        response->state = response->left ? AT_DATA : AT_END;
        return true;
    }
}

/* Returns whether the chunk or body is complete. */
static bool read_data(struct response *response, struct span *rest)
{
    bool counted = response->framing != BY_CLOSING;
    size_t len = counted && response->left < rest->len ? (size_t)response->left : rest->len;

    buffer_add(&response->body, rest->data, len);
    *rest = span_after(*rest, len);
    if (counted ? (response->left -= len) > 0 : !response->closed)
        return false;
    response->state = response->framing == BY_CHUNKS ? AT_CHUNK_END : AT_END;
    return true;
}

/* Moves what it can from the input to the body. False if the input is no HTTP. */
static bool unframe(struct response *response)
{
    struct span rest = buffer_span(&response->input), line;

    while (response->state != AT_END) {
        if (response->state == AT_DATA) {
            if (!read_data(response, &rest))
                break;
        } else if (!take_line(&rest, &line)) {
            break;
        } else if (!read_framing_line(response, line)) {
            return false;
        }
    }
    buffer_consume(&response->input, buffer_len(&response->input) - rest.len);
    return response->state == AT_END || rest.len <= HEAD_MAX;
}

/* Only new bytes are searched, or a long line would take quadratic time. */
static bool has_body_line(const struct response *response)
{
    size_t searched = response->body_searched, len = buffer_len(&response->body);

    return searched < len && memchr(buffer_data(&response->body) + searched, '\n', len - searched);
}

static bool next_body_line(struct response *response, struct span *line)
{
    struct span rest = span_after(buffer_span(&response->body), response->body_used);

    while (has_body_line(response) && take_line(&rest, line)) {
        response->body_used = response->body_searched = buffer_len(&response->body) - rest.len;
        if (line->len)
            return true;
    }
    buffer_consume(&response->body, response->body_used);
    response->body_used = 0;
    response->body_searched = buffer_len(&response->body);
    return false;
}

static enum response_step finish(struct response *response, struct span *line, struct cms_error *err)
{
    bool has_rest = buffer_len(&response->body) > 0;

    /* Without framing, only a last newline shows that the last line is whole. */
    if (response->state != AT_END || (has_rest && response->framing == BY_CLOSING))
        return cms_error_set(err, ECONNRESET, "the connection closed before the answer %s",
                             response->status ? "was complete" : "began");
    if (!has_rest)
        return RESPONSE_END;
    *line = buffer_span(&response->body);
    response->body_used = response->body_searched = line->len;
    return RESPONSE_LINE;
}

enum response_step response_next(struct response *response, struct span *line, struct cms_error *err)
{
    if (next_body_line(response, line))
        return RESPONSE_LINE;
    if (!unframe(response))
        return cms_error_set(err, EPROTO, "the answer is not valid HTTP");
    if (response->body.failed || response->input.failed)
        return cms_error_set(err, ENOMEM, "out of memory");
    if (next_body_line(response, line))
        return RESPONSE_LINE;
    if (buffer_len(&response->body) > BODY_LINE_MAX)
        return cms_error_set(err, EPROTO, "a line of the answer is over %d MiB", BODY_LINE_MAX >> 20);
    return response->state == AT_END || response->closed ? finish(response, line, err) : RESPONSE_AGAIN;
}

void response_release(struct response *response)
{
    buffer_release(&response->input);
    buffer_release(&response->body);
}
