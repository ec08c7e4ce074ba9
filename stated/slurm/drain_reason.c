#include "stated/slurm/drain_reason.h"

#include "common/ascii.h"
#include "common/clock.h"
#include "common/text.h"
#include "stated/nodes/table.h"

#define MARK "(cms "
/* With this, Slurm appends remarks of its own to a reason. */
#define REMARK " : "
/* A drain that outlasts its opinion by more is stuck in Slurm, and people need to see that. */
#define ECHO_TIME (60 * USEC_PER_SEC)

enum {
    MAX_TEXT = 400
};

bool drain_is_wanted_by(const struct opinion *opinion)
{
    return opinion->state >= NODE_DRAIN && strcmp(opinion->source, SOURCE_SCHEDULER) != 0;
}

bool drain_is_wanted(const struct opinion *opinions, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (drain_is_wanted_by(&opinions[i]))
            return true;
    return false;
}

/* scontrol drops a leading quote, and prints a reason unquoted among its own Key=value pairs. */
void drain_reason_add(struct buffer *out, const struct opinion *opinion)
{
    struct span text = text_cut(span_of(opinion->reason + strspn(opinion->reason, "\" \t\r\n")), MAX_TEXT);
    struct buffer plain = { 0 };
    bool is_in_key = false;

    for (size_t i = 0; i < text.len; i++) {
        char c = ascii_is_space(text.data[i]) ? ' ' : text.data[i];
        is_in_key = c != ' ' && (i && ascii_is_space(text.data[i - 1]) ? ascii_is_upper(c) : is_in_key);
        buffer_add_char(&plain, c == '=' && is_in_key ? ':' : c);
    }
    text_add_printable(out, text.len ? buffer_span(&plain) : span_of(node_state_name(opinion->state)));
    buffer_printf(out, " " MARK "%s)", opinion->source);
    buffer_release(&plain);
}

static bool is_end(struct span rest)
{
    return !rest.len || span_starts_with(rest, REMARK);
}

bool drain_reason_is(struct span in_slurm, struct span given)
{
    return given.len && in_slurm.len >= given.len && memcmp(in_slurm.data, given.data, given.len) == 0 &&
           is_end(span_after(in_slurm, given.len));
}

static bool has_mark_of(struct span reason, const char *source)
{
    size_t len = strlen(source);

    for (const char *mark; reason.len && (mark = memmem(reason.data, reason.len, MARK, strlen(MARK)));) {
        reason = span_after(reason, (size_t)(mark - reason.data) + strlen(MARK));
        if (reason.len > len && span_starts_with(reason, source) && reason.data[len] == ')' &&
            is_end(span_after(reason, len + 1)))
            return true;
    }
    return false;
}

bool drain_reason_is_echo(const void *memory, struct span name, struct span reason, int64_t time)
{
    const struct node_table *table = memory;
    int number = reason.len ? inventory_find(table->inventory, name) : -1;

    for (size_t i = 0; number >= 0 && i < table->nodes[number]->opinion_count; i++) {
        const struct opinion *opinion = &table->nodes[number]->opinions[i];
        if ((drain_is_wanted_by(opinion) || time < opinion->since + ECHO_TIME) &&
            has_mark_of(reason, opinion->source))
            return true;
    }
    return false;
}
