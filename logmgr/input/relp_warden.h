/* relp_warden.h - bounds librelp's sessions, which it neither limits nor shows. A thread watches their
 * sockets and shuts down those that hold too much. That loses nothing: a sender repeats what was not
 * acknowledged. */
#ifndef LOGMGR_INPUT_RELP_WARDEN_H
#define LOGMGR_INPUT_RELP_WARDEN_H

#include "logmgr/input/input.h"

struct relp_warden;

/* On the engine's thread: the warden gets the connections that this thread accepts. */
struct relp_warden *relp_warden_start(struct input *input);
/* On that thread too, once the input is stopping: no session gets another acknowledgement. */
void relp_warden_hang_up(struct relp_warden *warden);
/* Once the input is stopping. NULL is fine. */
void relp_warden_stop(struct relp_warden *warden);

#endif
