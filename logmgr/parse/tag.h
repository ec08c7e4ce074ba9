/* tag.h - the "program[pid]:" of an old-style syslog header. */
#ifndef LOGMGR_PARSE_TAG_H
#define LOGMGR_PARSE_TAG_H

#include "common/span.h"

struct tag {
    struct span program, pid;
    struct span message; /* all that follows */
    bool certain;        /* it has a number for a pid, which ordinary text hardly ever does */
};

/* Whether text opens with a tag of one word. */
bool tag_read(struct span text, struct tag *tag);
/* The same for the few tags that hold spaces: "Tivoli Agent[77]:", "syslogd 1.4.1:", "scsi0 :". */
bool tag_read_spaced(struct span text, struct tag *tag);

#endif
