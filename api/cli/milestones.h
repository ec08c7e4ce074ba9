/* milestones.h - a job's submission, start and end among the events of its post-mortem. Each may have been
 * reported by several sources, and is told once, in words. */
#ifndef CLI_MILESTONES_H
#define CLI_MILESTONES_H

#include "common/buffer.h"
#include "common/string_table.h"

#include <cms/stream.h>

/* Start with a zeroed one. */
struct milestones {
    struct string_table keys;
    struct buffer choices; /* one for each key */
};

bool milestone_is(struct cms_row *event);
/* Such as "step 0 ended: FAILED, exit code 3". */
void milestone_add(struct buffer *out, struct cms_row *job, struct cms_row *event);

void milestones_choose(struct milestones *milestones, struct cms_row *job);
/* Whether the event at this index is a milestone that another tells better, or one of an earlier run. */
bool milestones_omit(const struct milestones *milestones, struct cms_row *job, struct cms_row *event,
                     size_t index);
void milestones_release(struct milestones *milestones);

#endif
