/* post_mortem.h - the page of cms job: who, where and how it ended, then what happened on its nodes. */
#ifndef CLI_POST_MORTEM_H
#define CLI_POST_MORTEM_H

#include "cli/output.h"

#include <cms/stream.h>

/* job is the row of cms_job(). */
void post_mortem_show(struct cms_row *job, struct output *output);

#endif
