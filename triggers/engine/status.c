/* status.c - what a rule has done, for people. */
#include "triggers/engine/internal.h"

const char *rule_counter_name(enum rule_counter counter)
{
    static const char *const names[RULE_COUNTERS] = {
        [COUNT_MATCHED] = "matched",     [COUNT_FIRED] = "fired",
        [COUNT_UNTRUSTED] = "untrusted", [COUNT_SUPPRESSED] = "suppressed",
        [COUNT_INHIBITED] = "inhibited", [COUNT_MUTED] = "muted",
        [COUNT_LIMITED] = "limited",     [COUNT_SITE_LIMITED] = "site_limited",
        [COUNT_STALE] = "stale",         [COUNT_TOO_DEEP] = "too_deep",
        [COUNT_REGEX_CUT] = "regex_cut", [COUNT_KEYS_DROPPED] = "keys_dropped",
    };

    return names[counter];
}

/* Returns when the last of them ends. */
static int64_t add_muted_nodes(struct buffer *out, const struct mutes *mutes, int64_t now)
{
    struct nodeset *nodes = memory_require(nodeset_create());
    int64_t last = 0;

    for (size_t i = 0; i < mutes->nodes.count; i++)
        if (mutes->node_until[i] > now && nodeset_add_name(nodes, string_table_get(&mutes->nodes, i)) >= 0)
            last = MAX(last, mutes->node_until[i]);
    nodeset_fold(nodes, out);
    nodeset_destroy(nodes);
    return last;
}

struct rule_status engine_status(const struct engine *engine, size_t rule, int64_t now,
                                 struct buffer *muted_nodes)
{
    const struct watch *watch = &engine->watches[rule];
    struct rule_status status = {
        .last_fired = watch->last_fired,
        .keys = HASH_COUNT(watch->keys),
        .muted_until = watch->mutes.until > now ? watch->mutes.until : 0,
        .nodes_muted_until = add_muted_nodes(muted_nodes, &watch->mutes, now),
    };

    memcpy(status.counters, watch->counters, sizeof(status.counters));
    for (size_t i = 0; i < watch->limit_used.count; i++)
        status.limit_used += moments_get(&watch->limit_used, i) > now - watch->rule->limit.within;
    return status;
}
