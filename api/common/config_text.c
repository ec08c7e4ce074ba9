#include "common/config_text.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <unistd.h>

#define UTF8_BOM "\xef\xbb\xbf"
enum {
    MAX_FILE_SIZE = 16 << 20,
    READ_SIZE = 64 << 10,
    MAX_SHOWN_PATH = 100,
    END_OF_FILE_MARK = 0x1a /* Ctrl-Z, which DOS programs append */
};

int config_text_fail(const char *path, unsigned line, struct cms_error *err, int errnum, const char *cause)
{
    size_t len = strlen(path);
    const char *dots = "";

    if (len > MAX_SHOWN_PATH && len + strlen(cause) + sizeof(":99999: ") > sizeof(err->text)) {
        path += len - MAX_SHOWN_PATH;
        dots = "...";
    }
    if (line)
        return cms_error_set(err, errnum, "%s%s:%u: %s", dots, path, line, cause);
    return cms_error_set(err, errnum, "%s%s: %s", dots, path, cause);
}

/* Returns 0 or an errno. */
static int read_all(const char *path, struct buffer *bytes)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY), failure = fd < 0 ? errno : 0;

    for (ssize_t got = 1; got && !failure;) {
        char *room = buffer_reserve(bytes, READ_SIZE);
        if (!room)
            failure = ENOMEM;
        else if (buffer_len(bytes) > MAX_FILE_SIZE)
            failure = EFBIG;
        else if ((got = read(fd, room, READ_SIZE)) >= 0)
            buffer_commit(bytes, (size_t)got);
        else if (errno != EINTR)
            failure = errno;
    }
    if (fd >= 0)
        close(fd);
    return failure;
}

/* Without a BOM, UTF-16 shows in the zero half of its first character, which is ASCII in these files. */
static const char *wide_encoding(struct span bytes)
{
    if (bytes.len < 2)
        return NULL;
    if (span_starts_with(bytes, "\xff\xfe") || (bytes.data[0] && !bytes.data[1]))
        return "UTF-16LE";
    if (span_starts_with(bytes, "\xfe\xff") || (!bytes.data[0] && bytes.data[1]))
        return "UTF-16BE";
    return NULL;
}

static bool convert_to_utf8(struct buffer *bytes, const char *encoding)
{
    struct buffer converted = { 0 };
    size_t in_left = buffer_len(bytes), room = 2 * in_left, out_left = room;
    char *in = buffer_data(bytes), *out = buffer_reserve(&converted, room);
    iconv_t converter = iconv_open("UTF-8", encoding);
    bool done = false;

    if (converter != (iconv_t)-1) {
        done = out && iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
        iconv_close(converter);
    }
    buffer_commit(&converted, room - out_left);
    buffer_release(bytes);
    *bytes = converted;
    return done;
}

static void tidy_lines(struct buffer *text)
{
    if (span_starts_with(span_of(buffer_text(text)), UTF8_BOM))
        buffer_consume(text, strlen(UTF8_BOM));
    char *data = buffer_data(text);
    size_t len = buffer_len(text), kept = 0;
    while (len && (data[len - 1] == END_OF_FILE_MARK || !data[len - 1]))
        len--;
    for (size_t i = 0; i < len; i++) {
        if (data[i] != '\r')
            data[kept++] = data[i];
        else if (i + 1 == len || data[i + 1] != '\n')
            data[kept++] = '\n';
    }
    buffer_truncate(text, kept);
    if (!kept || data[kept - 1] != '\n')
        buffer_add_char(text, '\n');
}

int config_text_read(const char *path, struct buffer *text, struct cms_error *err)
{
    int failure = read_all(path, text);
    if (failure)
        return config_text_fail(path, 0, err, failure, strerror(failure));

    const char *encoding = wide_encoding(buffer_span(text));
    if (encoding && !convert_to_utf8(text, encoding))
        return config_text_fail(path, 0, err, EILSEQ, "not valid UTF-16; save it as UTF-8");
    tidy_lines(text);
    size_t len = strlen(buffer_text(text));
    if (text->failed)
        return config_text_fail(path, 0, err, ENOMEM, "out of memory");
    if (len != buffer_len(text))
        return config_text_fail(path, 0, err, EILSEQ, "holds a NUL byte; save it as UTF-8 text");
    return 0;
}
