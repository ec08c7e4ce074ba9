/* waybill.h - what a relay must remember across a crash: how far it has read its journal, and which batches a
 * parent may or may not have. The file has two copies and is written in place, so a torn write leaves the
 * state before it, and a full disk does not stop the forwarding that would empty it. */
#ifndef LOGMGR_RELAY_WAYBILL_H
#define LOGMGR_RELAY_WAYBILL_H

#include "server/folder.h"

enum {
    WAYBILL_PARCELS = 32
};

/* A batch that has been given to one parent, which has not yet acknowledged it. */
struct parcel {
    uint64_t channel; /* stands for that parent's address */
    uint64_t number;
    uint64_t from, end; /* positions in the journal */
    uint64_t records;
    uint64_t received;  /* of the first */
    uint64_t is_parked; /* it has a file of its own, and needs the journal no more */
};

struct waybill {
    uint64_t generation, journal;
    uint64_t next; /* all before this position is delivered or in a parcel */
    uint64_t last_number;
    uint64_t parcel_count;
    struct parcel parcels[WAYBILL_PARCELS];
};

/* Without a file of this journal, it starts one. */
int waybill_load(const struct folder *folder, uint64_t journal, struct waybill *waybill,
                 struct cms_error *err);
/* Returns once it would survive a power cut. */
int waybill_save(const struct folder *folder, struct waybill *waybill, struct cms_error *err);

#endif
