#include "logmgr/input/framer.h"

#include "common/ascii.h"

enum {
    COUNT_DIGITS_MAX = 20,
    COUNT_MAX = 16 << 20, /* a larger count is taken for a lie */
    CHAIN_PROOF = 3,      /* so many counts without a PRI that fit end to end are no accident */
    SEARCH_STEP = 512,
};

enum answer {
    NO,
    YES,
    TOO_EARLY
};

struct count {
    size_t header; /* the digits and their space */
    size_t value;
};

static bool is_trailer(char c)
{
    return c == '\n' || c == '\0' || c == '\r';
}

static struct span trim_char(struct span text, char c)
{
    text.len -= text.len && text.data[text.len - 1] == c;
    return text;
}

struct span frame_trim(struct span text)
{
    text = trim_char(text, '\0');
    struct span line = trim_char(text, '\n');
    return line.len < text.len ? trim_char(line, '\r') : text;
}

static enum answer starts_with_pri(struct span bytes)
{
    for (size_t i = 0; i < bytes.len; i++) {
        char c = bytes.data[i];
        if (i >= 2 && c == '>')
            return YES;
        if (i == 0 ? c != '<' : i > 3 || !ascii_is_digit(c))
            return NO;
    }
    return TOO_EARLY;
}

static enum answer starts_with_count(struct span bytes, struct count *count)
{
    count->value = 0;
    for (size_t i = 0; i < bytes.len; i++) {
        count->header = i + 1;
        if (i && bytes.data[i] == ' ')
            return YES;
        if (!ascii_is_digit(bytes.data[i]) || i == COUNT_DIGITS_MAX)
            return NO;
        if (count->value <= COUNT_MAX)
            count->value = count->value * 10 + (size_t)(bytes.data[i] - '0');
    }
    return TOO_EARLY;
}

/* A PRI, with or without a count before it. */
static enum answer starts_frame(struct span bytes)
{
    struct count count;
    enum answer counted = starts_with_count(bytes, &count);

    if (counted == TOO_EARLY)
        return TOO_EARLY;
    return starts_with_pri(span_after(bytes, counted == YES ? count.header : 0));
}

/* Where a frame seems to begin inside text that a wrong count has spoilt; text.len if nowhere. */
static size_t find_inner_frame(struct span text)
{
    for (size_t at = 1; at < text.len; at++) {
        bool after_trailer = is_trailer(text.data[at - 1]);
        bool at_number = ascii_is_digit(text.data[at]) && !ascii_is_digit(text.data[at - 1]);
        if ((after_trailer || at_number) && starts_frame(span_after(text, at)) == YES)
            return at;
    }
    return text.len;
}

/* The first LF or NUL from an offset on, or bytes.len. In steps, since a stream may lack either one. */
static size_t find_trailer(struct span bytes, size_t from)
{
    for (; from < bytes.len; from += SEARCH_STEP) {
        const char *start = bytes.data + from;
        size_t step = bytes.len - from < SEARCH_STEP ? bytes.len - from : SEARCH_STEP;
        const char *lf = memchr(start, '\n', step);
        size_t len = strnlen(start, lf ? (size_t)(lf - start) : step);
        if (len < step)
            return from + len;
    }
    return bytes.len;
}

/* Sets *end to the line's trailer, or else to how much surely belongs to the line.
 * A NUL is text unless a frame follows it, or the sender has shown that it ends frames that way. */
static bool find_line_end(struct framer *framer, struct span bytes, enum framer_future future, size_t *end)
{
    for (*end = find_trailer(bytes, 0); *end < bytes.len; *end = find_trailer(bytes, *end + 1)) {
        if (bytes.data[*end] == '\n' || framer->nul_ends)
            return true;
        struct span rest = span_after(bytes, *end + 1);
        if (span_starts_with(rest, "\n"))
            continue;
        enum answer follows = !rest.len && future != FRAMER_MORE ? YES : starts_frame(rest);
        if (follows == YES) {
            framer->nul_ends = true;
            *end = find_trailer(bytes, 0);
            return true;
        }
        if (follows == TOO_EARLY && future != FRAMER_END)
            return false;
    }
    return false;
}

/* "128 ranks were killed" is a line. So a count that no PRI follows must prove itself by where it ends. */
static enum answer count_fits(const struct framer *framer, struct span bytes, enum framer_future future)
{
    size_t trailer = find_trailer(bytes, 0), end = 0;
    bool is_line = trailer < bytes.len;
    struct count count;

    for (int fitted = 0; fitted < CHAIN_PROOF; fitted++) {
        struct span rest = span_after(bytes, end);
        if (fitted && (starts_frame(rest) == YES || (!rest.len && future != FRAMER_MORE)))
            return YES;
        if (fitted && framer->counting && rest.len && is_trailer(rest.data[0]))
            return YES;
        enum answer counted = starts_with_count(rest, &count);
        end += count.header + count.value;
        if (counted == NO || (counted == YES && end > FRAME_MAX))
            return NO;
        if (is_line && trailer < end && !framer->counting)
            return NO;
        if (counted == TOO_EARLY || end > bytes.len)
            return future == FRAMER_MORE || (future == FRAMER_PAUSE && !is_line) ? TOO_EARLY : NO;
    }
    return YES;
}

/* Each take_ function moves *bytes past what it used, and returns false if it needs more. */
static bool take_line(struct framer *framer, struct span *bytes, enum framer_future future,
                      struct frame *frame)
{
    size_t end;
    bool ended = find_line_end(framer, *bytes, future, &end);
    struct span line = span_make(bytes->data, end);

    /* What a wrong count left over may have no trailer before the next frame. */
    bool out_of_step = framer->count_lied || (framer->counting && starts_with_pri(line) == NO);
    if (out_of_step && find_inner_frame(line) < end) {
        framer->count_lied = false;
        line.len = find_inner_frame(line);
        *frame = (struct frame){ .text = frame_trim(line) };
        *bytes = span_after(*bytes, line.len);
        return true;
    }
    if (!ended && future <= FRAMER_PAUSE && end <= FRAME_MAX + 2)
        return false;
    if (!ended && future == FRAMER_NO_ROOM)
        line = *bytes;
    framer->counting = framer->count_lied = false;
    framer->skip_line = !ended && future != FRAMER_END;
    *frame = (struct frame){ trim_char(trim_char(line, '\0'), '\r'), framer->skip_line };
    *bytes = span_after(*bytes, line.len + ended);
    if (span_starts_with(frame->text, "\xef\xbb\xbf")) /* a file, piped to the port */
        frame->text = span_after(frame->text, 3);
    return true;
}

/* Where a count lied, the frame ends at the next frame inside it. Returns body.len if it seems honest. */
static size_t doubt_count(struct span body, size_t count, enum framer_future future)
{
    if (count > body.len) {
        bool stalled = future == FRAMER_PAUSE && body.len && is_trailer(body.data[body.len - 1]);
        return stalled || future == FRAMER_END ? find_inner_frame(body) : body.len;
    }
    struct span rest = span_after(body, count);
    if (!rest.len || is_trailer(rest.data[0]) || starts_frame(rest) != NO)
        return body.len;
    size_t reach = count + COUNT_DIGITS_MAX; /* the count may end inside the next frame's first bytes */
    size_t inner = find_inner_frame(span_make(body.data, reach < body.len ? reach : body.len));
    return inner < count ? inner : body.len;
}

static bool take_counted(struct framer *framer, struct span *bytes, struct count count,
                         enum framer_future future, struct frame *frame)
{
    struct span body = span_after(*bytes, count.header);
    size_t len = doubt_count(body, count.value, future);
    bool cut = false;

    if (len == body.len && count.value <= body.len) {
        len = count.value;
    } else if (len == body.len) {
        if (future <= FRAMER_PAUSE && len <= FRAME_MAX + 3)
            return false;
        framer->skip_bytes = (uint32_t)(count.value - len);
        cut = true;
    }
    framer->counting = true;
    *frame = (struct frame){ frame_trim(span_make(body.data, len)), cut };
    *bytes = span_after(body, len);
    return true;
}

static bool take_frame(struct framer *framer, struct span *bytes, enum framer_future future,
                       struct frame *frame)
{
    struct count count;

    if (starts_with_count(*bytes, &count) != YES)
        return take_line(framer, bytes, future, frame);
    struct span body = span_after(*bytes, count.header);
    enum answer counted = starts_with_pri(body);
    if (counted == YES && (count.value > COUNT_MAX || count.value < 3)) {
        framer->count_lied = true; /* no frame has that size */
        *bytes = body;
        return true;
    }
    if (counted != YES)
        counted = count_fits(framer, *bytes, future);
    if (counted == YES)
        return take_counted(framer, bytes, count, future, frame);
    return (counted == NO || bytes->len > FRAME_MAX) && take_line(framer, bytes, future, frame);
}

/* Passes over the rest of a frame that was cut, and over trailers between frames. */
static void skip(struct framer *framer, struct span *bytes, enum framer_future future)
{
    size_t len = framer->skip_bytes < bytes->len ? framer->skip_bytes : bytes->len;

    framer->skip_bytes -= (uint32_t)len;
    if (framer->skip_line)
        framer->skip_line = !find_line_end(framer, *bytes, future, &len);
    while (!framer->skip_line && len < bytes->len && (bytes->data[len] == '\n' || bytes->data[len] == '\0'))
        len++;
    *bytes = span_after(*bytes, len);
}

bool framer_next(struct framer *framer, struct span *bytes, enum framer_future future, struct frame *frame)
{
    *frame = (struct frame){ 0 };
    while (!frame->text.len) {
        skip(framer, bytes, future);
        if (!bytes->len || framer->skip_line || !take_frame(framer, bytes, future, frame))
            return false;
    }
    if (frame->text.len > FRAME_MAX)
        *frame = (struct frame){ span_make(frame->text.data, FRAME_MAX), true };
    return true;
}
