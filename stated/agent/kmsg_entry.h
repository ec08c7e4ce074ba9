/* kmsg_entry.h - one entry of /dev/kmsg as a record. No I/O. */
#ifndef AGENT_KMSG_ENTRY_H
#define AGENT_KMSG_ENTRY_H

#include "common/record.h"

/* Takes a line and its continuation lines off *rest, if the line is whole. */
bool kmsg_take_entry(struct span *rest, struct span *entry);

/* "6,3964,206764307,-;text\n SUBSYSTEM=pci\n". booted is the time at which the kernel's stamps start. Returns
 * the sequence number, or -1 if it is no such entry. */
int64_t kmsg_parse_entry(struct span entry, int64_t booted, struct record *record,
                         struct record_scratch *scratch);

#endif
