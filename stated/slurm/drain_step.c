#include "stated/slurm/drain_step.h"

#include "common/slurm_text.h"
#include "common/take.h"
#include "stated/slurm/drain_reason.h"

static bool has_part(struct span word, const char *part)
{
    do
        if (span_is(take_until(&word, '+'), part))
            return true;
    while (take_char(&word, '+'));
    return false;
}

struct slurm_view slurm_view_read(struct span record)
{
    struct span word = slurm_field(record, "State");
    struct slurm_view view = { .is_drained = has_part(word, "DRAIN"),
                               .reason = slurm_split_reason(slurm_field(record, "Reason")).text };
    bool is_out = span_starts_with(word, "DOWN") || has_part(word, "FAIL");

    /* A node that only fell silent may return to service by itself, so it needs the drain. */
    view.is_held = span_starts_with(word, "FUTURE") ||
                   (is_out && view.reason.len && !span_is(view.reason, "Not responding"));
    return view;
}

bool drain_note_is_empty(const struct drain_note *note)
{
    return !buffer_len(&note->seen) && !buffer_len(&note->asked) && !note->as_of;
}

void drain_note_release(struct drain_note *note)
{
    buffer_release(&note->seen);
    buffer_release(&note->asked);
}

bool drain_was_overruled(const struct drain_note *note, const struct slurm_view *view,
                         const struct opinion *opinion)
{
    return !view->is_drained && drain_is_wanted_by(opinion) && opinion->since <= note->as_of &&
           span_starts_with(span_of(opinion->source), TRIGGER_PREFIX);
}

/* The opinion that gives the reason, or NULL. latest gets the time of the newest that wants a drain. */
static const struct opinion *find_wish(const struct opinion *opinions, size_t count, int64_t *latest)
{
    const struct opinion *wish = NULL;

    *latest = 0;
    for (const struct opinion *next = opinions; next < opinions + count; next++) {
        if (!drain_is_wanted_by(next))
            continue;
        if (!wish || opinion_outweighs(next, wish))
            wish = next;
        *latest = next->since > *latest ? next->since : *latest;
    }
    return wish;
}

/* Returns whether Slurm's drain is ours. Once it has had another reason, it never is again. */
static bool note_what_is_seen(struct drain_note *note, const struct slurm_view *view)
{
    if (drain_reason_is(view->reason, buffer_span(&note->asked))) {
        buffer_clear(&note->seen);
        buffer_add_span(&note->seen, buffer_span(&note->asked));
    }
    buffer_clear(&note->asked);
    if (!view->is_drained || !drain_reason_is(view->reason, buffer_span(&note->seen)))
        buffer_clear(&note->seen);
    return buffer_len(&note->seen);
}

enum drain_order drain_step(struct drain_note *note, const struct slurm_view *view,
                            const struct opinion *opinions, size_t count)
{
    int64_t latest;
    const struct opinion *wish = find_wish(opinions, count, &latest);
    bool is_ours = note_what_is_seen(note, view);

    if (is_ours)
        note->as_of = latest;
    else if (!view->is_drained || !wish)
        note->as_of = 0;
    if (!wish)
        return is_ours ? DRAIN_LIFT : DRAIN_LEAVE;
    if (!is_ours && (view->is_drained || view->is_held))
        return DRAIN_LEAVE;
    drain_reason_add(&note->asked, wish);
    if (!span_equal(buffer_span(&note->asked), buffer_span(&note->seen)))
        return DRAIN_SET;
    buffer_clear(&note->asked);
    return DRAIN_LEAVE;
}
