/* opinion.h - what the sources think of one node, and the rules by which that changes. No I/O. */
#ifndef STATED_NODES_OPINION_H
#define STATED_NODES_OPINION_H

#include "common/buffer.h"
#include "common/node_state.h"

#define SOURCE_ADMIN "admin"
#define TRIGGER_PREFIX "trigger:"

/* Its texts are borrowed, clean and never NULL. */
struct opinion {
    const char *source, *reason, *set_by;
    enum node_state state; /* unknown once cleared; it stays, so that an older event cannot bring it back */
    int64_t since;
    int64_t heard; /* the source's last word, which may only have repeated this */
};

enum claim_kind {
    CLAIM_REQUEST, /* somebody asks for it now */
    CLAIM_EVENT,
    CLAIM_IMPORTED_EVENT
};

enum verdict {
    VERDICT_NOTHING,
    VERDICT_CONFIRMS,
    VERDICT_REPLACES,
    VERDICT_IS_PAST
};

/* What a node without opinions shows. */
extern const struct opinion opinion_none;

/* As node_state_parse(), but unknown is refused too. */
int opinion_parse_state(struct span word, struct cms_error *err);
int opinion_check_source(const char *source, struct cms_error *err);

bool opinion_says_the_same(const struct opinion *a, const struct opinion *b);
/* Judges a claim, made at claim->since, against its source's present opinion, which may be NULL. Unless it is
 * past, the claim's times are then those that the source's opinion gets. */
enum verdict opinion_judge(const struct opinion *present, struct opinion *claim, enum claim_kind kind);

const struct opinion *opinions_find(const struct opinion *opinions, size_t count, const char *source);
bool opinion_outweighs(const struct opinion *a, const struct opinion *b);
/* The one that decides the node's state, or NULL: the worst, then a person's, then the oldest. */
const struct opinion *opinions_worst(const struct opinion *opinions, size_t count);
/* Replaces its source's opinion, or appends it; there must be room. Returns the new count. */
size_t opinions_put(struct opinion *opinions, size_t count, const struct opinion *opinion);

#endif
