/* differences.h - the events that would make a mirror's memory agree with what Slurm printed.
 * These do no I/O. The memories are those of the ledger, under its lock. */
#ifndef STATED_SLURM_DIFFERENCES_H
#define STATED_SLURM_DIFFERENCES_H

#include "stated/jobs/shelf.h"

#include <jansson.h>

struct differences {
    const char *cluster;
    int64_t time;   /* just before Slurm was asked */
    json_t *events; /* gets objects with "type", "message", "fields" and perhaps "job" and "time" */
};

/* text is what "scontrol show node" or "scontrol show reservation" printed. */
void differences_of_nodes(struct differences *differences, struct span text, const void *nodes_memory);
void differences_of_reservations(struct differences *differences, struct span text,
                                 const struct shelf *known);

/* Appends a format for squeue that ends each value with the separator. No user can know a random one, so
 * whatever a job's name holds stays its name. */
void differences_add_job_format(struct buffer *out, const char *separator);
/* Fails, adding nothing, unless text is whole records in that format. */
int differences_of_jobs(struct differences *differences, struct span text, const char *separator,
                        const struct shelf *known, struct cms_error *err);

/* For the three above. An event starts with the fields scheduler and cluster, and the array owns it. */
json_t *differences_add(struct differences *differences, const char *type, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* These leave out an empty text, and NO_TIME. */
void difference_set(json_t *event, const char *key, struct span value);
void difference_set_time(json_t *event, const char *key, int64_t time);
/* Whether a booking may be of the polled cluster. */
bool differences_may_concern(const struct differences *differences, const struct booking *booking);

#endif
