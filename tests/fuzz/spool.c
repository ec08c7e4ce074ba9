/* spool.c - what the agent finds in its spool after a restart. */
#include "tests/fuzz/fuzz.h"

#include "server/memory.h"
#include "stated/agent/spool.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define STATE "spool/spool.state"
#define LAST_LINE "{\"message\":\"after the restart\"}\n"

enum {
    SPOOL_BYTES = 64 << 20
};

/* As a source that numbers its records, and so may send them all again. */
static void add_all(struct spool *spool, struct span lines, struct buffer *added)
{
    struct spool_addition addition = { .key = "kmsg", .is_pinned = true };
    struct record_scratch scratch = { 0 };

    buffer_clear(added);
    for (struct record record; fuzz_take_record(&lines, &record, &scratch);) {
        size_t start = buffer_len(added);
        spool_encode(spool, added, &record);
        addition.lines = span_after(buffer_span(added), start);
        addition.number++;
        CHECK(spool_add(spool, &addition, NULL) == 0);
    }
    CHECK(spool_add(spool, &(struct spool_addition){ span_of(LAST_LINE), "end", .number = 1 }, NULL) == 0);
    buffer_add_text(added, LAST_LINE);
    record_scratch_release(&scratch);
}

static void deliver_all(struct spool *spool, struct buffer *delivered)
{
    struct spool_batch batch = { 0 };

    while (spool_await(spool, 0) && spool_take(spool, &batch)) {
        CHECK(batch.number > 0 && !batch.errnum);
        CHECK(spool_announce(spool, &batch, "head", NULL) == 0);
        buffer_add_span(delivered, buffer_span(&batch.lines));
        spool_finish(spool, 0);
    }
    buffer_release(&batch.lines);
    buffer_release(&batch.manager);
}

/* Edits that start with a brace are the state file. A torn end loses and doubles nothing. */
void fuzz_spool(struct span input)
{
    struct span edits = fuzz_take_edits(&input);
    struct buffer added = { 0 }, delivered = { 0 };
    struct cms_error err = { "" };

    mkdir("spool", 0700);
    int folder = open("spool", O_RDONLY | O_CLOEXEC);
    struct spool *spool = memory_require(spool_open(folder, "n1", SPOOL_BYTES, NULL));
    add_all(spool, input, &added);
    spool_close(spool);
    if (take_peek(edits) == '{')
        fuzz_write(STATE, edits);
    else if (edits.len)
        fuzz_damage_folder("spool/*", edits);
    spool = spool_open(folder, "n1", SPOOL_BYTES, &err);
    CHECK(spool || (take_peek(edits) == '{' && strstr(err.text, "spool.state")));
    if (spool) {
        add_all(spool, input, &added);
        deliver_all(spool, &delivered);
    }
    CHECK(!buffer_len(&delivered) || buffer_data(&delivered)[buffer_len(&delivered) - 1] == '\n');
    CHECK(span_equal(buffer_span(&added), buffer_span(&delivered)) || edits.len > 3 ||
          take_peek(edits) == '{');
    spool_close(spool);
    close(folder);
    fuzz_remove("spool/*");
    buffer_release(&added);
    buffer_release(&delivered);
}
