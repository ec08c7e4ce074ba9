#include "common/saved_text.h"

#include "common/text.h"

#include <errno.h>
#include <iconv.h>

#define UTF8_BOM "\xef\xbb\xbf"
enum {
    END_OF_FILE_MARK = 0x1a /* Ctrl-Z, which DOS programs append */
};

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
    size_t in_left = buffer_len(bytes), room = 3 * in_left, out_left = room;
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

int saved_text_tidy(struct buffer *text, struct cms_error *err)
{
    const char *encoding = wide_encoding(buffer_span(text));

    if (encoding && !convert_to_utf8(text, encoding))
        return cms_error_set(err, EILSEQ, "not valid UTF-16; save it as UTF-8");
    tidy_lines(text);
    size_t len = strlen(buffer_text(text));
    if (text->failed)
        return cms_error_set(err, ENOMEM, "out of memory");
    if (len != buffer_len(text))
        return cms_error_set(err, EILSEQ, "holds a NUL byte; save it as UTF-8 text");
    return 0;
}

int saved_text_to_utf8(struct buffer *text, struct cms_error *err)
{
    if (text_is_utf8(buffer_span(text)) || convert_to_utf8(text, "WINDOWS-1252"))
        return 0;
    return cms_error_set(err, EILSEQ, "neither UTF-8 nor Windows-1252; save it as UTF-8");
}
