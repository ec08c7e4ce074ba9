/* follower.h - follows the files that match a glob. It polls, which works on network file systems too.
 * One thread at a time. Times are those of clock_steady(). */
#ifndef LOGMGR_INPUT_FOLLOWER_H
#define LOGMGR_INPUT_FOLLOWER_H

#include "logmgr/input/input.h"

struct follower;

/* Resumes from the marks in the input's journal. */
struct follower *follower_create(struct input *input, int64_t now);
void follower_destroy(struct follower *follower);

/* Looks for files that have changed, moved, gone or come. */
void follower_scan(struct follower *follower, int64_t now);
/* Journals a chunk of each file that has news. Returns whether another call would find more. */
bool follower_read(struct follower *follower);

#endif
