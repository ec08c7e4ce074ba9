/* question.h - which bookings a request wants, as a test of those in memory and as the same test in SQL. */
#ifndef STATED_JOBS_QUESTION_H
#define STATED_JOBS_QUESTION_H

#include "common/inventory.h"
#include "common/string_table.h"
#include "stated/answer.h"
#include "stated/jobs/booking.h"

struct question {
    enum booking_kind kind;
    const struct caller *caller;
    int64_t since, until, limit;
    const char *id; /* or NULL */
    bool with_steps;
    struct string_table users, states; /* empty: any */
    bool has_nodes;
    struct string_table nodes; /* canonical names, and those that the inventory lacks, in lower case */
};

/* Takes ledger_lock() for a moment. Release the question after a failure too. */
int question_read(struct question *question, enum booking_kind kind, const struct answer *answer,
                  struct ledger *ledger, struct cms_error *err);
/* Refuses a state that is not Slurm's, unless some job has it. */
int question_check_states(const struct question *question, struct database *database, struct cms_error *err);
void question_release(struct question *question);

bool question_may_want_steps(const struct question *question);
bool question_matches(const struct question *question, const struct inventory *inventory,
                      const struct booking *booking);

/* A zeroed struct is empty. The values borrow from the question and from the struct itself. */
struct condition {
    struct buffer sql, nodes;
    struct database_value *values;
    size_t count, capacity;
};

/* Takes ledger_lock() for a moment. */
int question_make_condition(const struct question *question, struct database_connection *connection,
                            struct ledger *ledger, struct condition *condition, struct cms_error *err);
/* Appends SQL with one ? in it. */
void condition_add(struct condition *condition, const char *sql, struct database_value value);
void condition_release(struct condition *condition);

#endif
