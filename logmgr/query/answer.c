#include "logmgr/query/answer.h"

#include "common/clock.h"
#include "common/text.h"
#include "server/memory.h"

#include <errno.h>

enum {
    PIECE_BYTES = 64 << 10
};

int answer_send(struct answer *answer, struct cms_error *err)
{
    memory_require_buffer(&answer->lines);
    if (buffer_len(&answer->lines) && !answer->is_cut) {
        int64_t start = clock_steady();
        answer->has_begun = true;
        answer->is_cut = http_write(answer->http, buffer_span(&answer->lines), answer->timeout) < 0;
        answer->deadline += clock_steady() - start;
    }
    buffer_clear(&answer->lines);
    if (answer->is_cut)
        return cms_error_set(err, EPIPE, "the answer was not read for too long, or the manager is stopping");
    return 0;
}

int answer_send_if_full(struct answer *answer, struct cms_error *err)
{
    return buffer_len(&answer->lines) < PIECE_BYTES ? 0 : answer_send(answer, err);
}

void answer_add_notice(struct answer *answer, const char *key, const char *text)
{
    buffer_printf(&answer->lines, "{\"%s\":", key);
    text_add_json(&answer->lines, span_of(text));
    buffer_add_text(&answer->lines, "}\n");
}
