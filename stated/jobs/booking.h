/* booking.h - nodes held for a time: one run of a job, or one life of a reservation.
 * Ownership: a booking owns its texts, and a list its bookings. */
#ifndef STATED_JOBS_BOOKING_H
#define STATED_JOBS_BOOKING_H

#include "common/buffer.h"

#define NO_TIME INT64_MIN

enum booking_kind {
    BOOKING_JOB,
    BOOKING_RESERVATION,
    BOOKING_KINDS
};

/* In the order of output. */
enum booking_text {
    BOOKING_ID,
    BOOKING_STEP,
    BOOKING_ARRAY_ID,
    BOOKING_NAME,
    BOOKING_SCHEDULER,
    BOOKING_CLUSTER,
    BOOKING_USER,
    BOOKING_UID,
    BOOKING_ACCOUNT,
    BOOKING_PARTITION,
    BOOKING_STATE,
    BOOKING_EXIT_CODE,
    BOOKING_SIGNAL,
    BOOKING_NODES,
    BOOKING_NODE_COUNT,
    BOOKING_EXEC_HOST,
    BOOKING_RESERVATION_NAME,
    BOOKING_APID,
    BOOKING_BATCH_ID,
    BOOKING_USERS,
    BOOKING_ACCOUNTS,
    BOOKING_FLAGS,
    BOOKING_CLAIMS,
    BOOKING_TEXTS
};

enum booking_form {
    FORM_NAME,   /* at most BOOKING_NAME_MAX bytes */
    FORM_LIST,   /* of any length */
    FORM_NUMBER, /* in decimal */
    FORM_JSON
};

enum {
    BOOKING_NAME_MAX = 255
};

/* One word is the event's field, the table's column and the answer's key. */
struct booking_column {
    const char *name;
    enum booking_form form;
    bool is_of[BOOKING_KINDS];
};

extern const struct booking_column booking_columns[BOOKING_TEXTS];

struct booking {
    int64_t subject;            /* booking_subject() */
    int64_t submit, start, end; /* or NO_TIME */
    int64_t from, until;        /* the span that it holds as far as is known, whatever times are absent */
    char *texts[BOOKING_TEXTS]; /* NULL where absent */
};

#define BOOKING_INIT ((struct booking){ .submit = NO_TIME, .start = NO_TIME, .end = NO_TIME })

/* A zeroed struct is an empty list. */
struct bookings {
    struct booking *items;
    size_t count, capacity;
};

/* What all bookings of one job's id and step, or of one reservation's name, have in common. */
int64_t booking_subject(enum booking_kind kind, const char *id, const char *step);

/* Copies the text. NULL or "" makes it absent. */
void booking_set(struct booking *booking, enum booking_text which, const char *text);
bool booking_has(const struct booking *booking, enum booking_text which, const char *text);
/* Whether nothing says that they are of different schedulers or clusters. */
bool booking_may_share_cluster(const struct booking *a, const struct booking *b);
size_t booking_memory(const struct booking *booking);
void booking_release(struct booking *booking);

/* A job that has started and is believed to run at that time. */
bool booking_is_running(const struct booking *job, int64_t now);
/* A reservation's state, which may depend on the time. */
const char *booking_reservation_state(const struct booking *reservation, int64_t now);
/* Appends the object of the HTTP API, without its closing brace. */
void booking_add_json(struct buffer *out, enum booking_kind kind, const struct booking *booking, int64_t now);

/* Appends BOOKING_INIT. The pointer lasts until the list next grows. */
struct booking *bookings_add(struct bookings *list);
void bookings_add_copy(struct bookings *list, const struct booking *booking);
/* By the time at which they begin, and then by id or name. */
void bookings_sort(struct bookings *list);
void bookings_release(struct bookings *list);

#endif
