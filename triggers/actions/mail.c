/* mail.c - mail through sendmail. Recipients are arguments, so nothing in the message can add one. */
#include "triggers/actions/action.h"

#include "common/take.h"
#include "common/text.h"
#include "server/memory.h"

enum {
    SUBJECT_BYTES = 400,
    ENCODED_WORD_BYTES = 39, /* with "Subject: ", within the 76 columns of RFC 2047 */
    BASE64_LINE_BYTES = 57,
    PLAIN_LINE_BYTES = 998 /* RFC 5322 2.1.1 */
};

static bool is_visible_ascii(char c)
{
    return c >= ' ' && c <= '~';
}

static bool is_body_byte(char c)
{
    return (unsigned char)c >= ' ' || c == '\t';
}

static void add_subject(struct buffer *out, struct span subject)
{
    buffer_add_text(out, "Subject:");
    /* A reader would decode "=?" in plain text. */
    if (span_consists_of(subject, is_visible_ascii) && !memmem(subject.data, subject.len, "=?", 2)) {
        buffer_printf(out, " %.*s\n", (int)subject.len, subject.data);
        return;
    }
    while (subject.len) {
        buffer_add_text(out, " =?UTF-8?B?");
        text_add_base64(out, take_bytes(&subject, text_cut(subject, ENCODED_WORD_BYTES).len));
        buffer_add_text(out, "?=\n");
    }
}

/* Whether every mail program passes it on unchanged. Not all of them heed -oi for a line with only a dot. */
static bool is_plain(struct span body)
{
    while (body.len) {
        struct span line = take_while(&body, is_body_byte);
        if (line.len > PLAIN_LINE_BYTES || span_is(line, ".") || (body.len && !take_char(&body, '\n')))
            return false;
    }
    return true;
}

static void add_body(struct buffer *out, struct span body)
{
    bool plain = is_plain(body);

    buffer_printf(out, "Content-Transfer-Encoding: %s\n\n", plain ? "8bit" : "base64");
    while (body.len) {
        if (plain) {
            buffer_add_span(out, take_until(&body, '\n'));
            take_char(&body, '\n');
        } else {
            text_add_base64(out,
                            take_bytes(&body, body.len < BASE64_LINE_BYTES ? body.len : BASE64_LINE_BYTES));
        }
        buffer_add_char(out, '\n');
    }
}

static void compose(const json_t *step, struct buffer *out)
{
    const json_t *to = json_object_get(step, "to");
    struct span subject = text_cut(span_of(json_text(step, "subject")), SUBJECT_BYTES);

    if (json_text(step, "mail_from"))
        buffer_printf(out, "From: %s\n", json_text(step, "mail_from"));
    for (size_t i = 0; i < json_array_size(to); i++)
        buffer_printf(out, "%s %s", i ? ",\n" : "To:", json_string_value(json_array_get(to, i)));
    buffer_add_char(out, '\n');
    add_subject(out, subject.len ? subject : span_of("(no subject)"));
    buffer_add_text(out, "Auto-Submitted: auto-generated\n"
                         "MIME-Version: 1.0\n"
                         "Content-Type: text/plain; charset=UTF-8\n");
    add_body(out, span_of(json_text(step, "body")));
    memory_require_buffer(out);
}

static void run(const struct attempt *attempt, struct outcome *outcome)
{
    json_t *arguments =
        memory_require(json_pack("[Oss]", json_object_get(attempt->step, "sendmail"), "-oi", "--"));
    struct buffer message = { 0 };

    json_array_extend(arguments, json_object_get(attempt->step, "to"));
    compose(attempt->step, &message);
    program_run(attempt, arguments, buffer_span(&message), outcome);
    /* One that was killed may have queued the mail already. */
    outcome->may_retry = outcome->result == ATTEMPT_FAILED && !outcome->signal;
    buffer_release(&message);
    json_decref(arguments);
}

static void plan(const struct firing *firing, const struct action *action, json_t *step)
{
    json_t *to = memory_require(json_array());

    for (size_t i = 0; i < action->mail.to.count; i++)
        json_array_append_new(to, json_clean_string(span_of(action->mail.to.items[i])));
    json_object_set_new(step, "to", to);
    json_object_set_new(step, "subject", action_expand(firing, action->mail.subject));
    json_object_set_new(step, "body", action_expand(firing, action->mail.body));
}

const struct action_type mail_action = { .plan = plan, .run = run };
