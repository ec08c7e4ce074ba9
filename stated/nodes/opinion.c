#include "stated/nodes/opinion.h"

#include "common/clock.h"
#include "common/text.h"

#include <errno.h>

enum {
    MAX_SOURCE_LEN = 255
};

static const char *const sources[] = { SOURCE_ADMIN, "scheduler", "hardware", "agent" };

const struct opinion opinion_none = { .source = "", .reason = "", .set_by = "" };

int opinion_parse_state(struct span word, struct cms_error *err)
{
    int state = node_state_parse(word, err);

    if (state == NODE_UNKNOWN)
        return cms_error_set(err, EINVAL, "a node cannot be set to unknown: clear the opinion instead");
    return state;
}

int opinion_check_source(const char *source, struct cms_error *err)
{
    struct span text = span_of(source);

    for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
        if (span_is(text, sources[i]))
            return 0;
    if (span_starts_with(text, TRIGGER_PREFIX) && text.len > strlen(TRIGGER_PREFIX) &&
        text.len <= MAX_SOURCE_LEN && text_is_clean(text))
        return 0;
    return cms_error_set(err, EINVAL,
                         "unknown source '%.60s': choose admin, scheduler, hardware, agent or trigger:NAME",
                         source);
}

bool opinion_says_the_same(const struct opinion *a, const struct opinion *b)
{
    return a->state == b->state && strcmp(a->reason, b->reason) == 0;
}

/* A stamp in whole seconds may mean any moment of its second. */
static bool is_earlier(int64_t stamp, int64_t time)
{
    return stamp % USEC_PER_SEC ? stamp < time : stamp + USEC_PER_SEC <= time;
}

enum verdict opinion_judge(const struct opinion *present, struct opinion *claim, enum claim_kind kind)
{
    if (kind == CLAIM_IMPORTED_EVENT ||
        (kind == CLAIM_EVENT && present && is_earlier(claim->since, present->heard)))
        return VERDICT_IS_PAST;
    /* A mirror whose clock is behind must not put history out of order. */
    if (present && claim->since < present->heard)
        claim->since = present->heard;
    claim->heard = claim->since;
    if (!present)
        return claim->state == NODE_UNKNOWN ? VERDICT_NOTHING : VERDICT_REPLACES;
    if (!opinion_says_the_same(present, claim))
        return VERDICT_REPLACES;
    claim->since = present->since;
    claim->set_by = present->set_by;
    return kind == CLAIM_EVENT ? VERDICT_CONFIRMS : VERDICT_NOTHING;
}

const struct opinion *opinions_find(const struct opinion *opinions, size_t count, const char *source)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(opinions[i].source, source) == 0)
            return &opinions[i];
    return NULL;
}

bool opinion_outweighs(const struct opinion *a, const struct opinion *b)
{
    bool a_is_personal = strcmp(a->source, SOURCE_ADMIN) == 0;

    if (a->state != b->state)
        return a->state > b->state;
    if (a_is_personal || strcmp(b->source, SOURCE_ADMIN) == 0)
        return a_is_personal;
    return a->since != b->since ? a->since < b->since : strcmp(a->source, b->source) < 0;
}

const struct opinion *opinions_worst(const struct opinion *opinions, size_t count)
{
    const struct opinion *worst = NULL;

    for (size_t i = 0; i < count; i++)
        if (opinions[i].state != NODE_UNKNOWN && (!worst || opinion_outweighs(&opinions[i], worst)))
            worst = &opinions[i];
    return worst;
}

size_t opinions_put(struct opinion *opinions, size_t count, const struct opinion *opinion)
{
    const struct opinion *present = opinions_find(opinions, count, opinion->source);

    opinions[present ? (size_t)(present - opinions) : count] = *opinion;
    return count + !present;
}
