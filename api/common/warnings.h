/* warnings.h - how those warnings begin that more than one program must know. */
#ifndef COMMON_WARNINGS_H
#define COMMON_WARNINGS_H

#define WARNING_STALE_STATE "this state may be out of date: "
#define WARNING_MISSED_MANAGER "one manager's newest records may be missing: "
#define WARNING_JOURNAL_ALONE "earlier lines come from the journal alone: "
#define WARNING_UNKNOWN_NODES "not in the inventory: "

#endif
