/* routes.c - listing jobs and reservations: from memory where that holds the whole answer, else from the
 * tables. */
#include "stated/jobs/jobs.h"

#include "common/clock.h"
#include "stated/jobs/question.h"
#include "stated/jobs/tables.h"
#include "stated/mirror.h"
#include "stated/nodes/nodes.h"

#include <errno.h>

enum {
    PAGE_ROWS = 5000
};

struct listing {
    struct mirror *mirror;
    struct answer answer;
    struct question question;
    const struct inventory *inventory; /* under the lock */
    struct bookings found;
    int64_t to_skip; /* the oldest rows, which are over the limit */
};

static int send_found(struct listing *listing, struct cms_error *err)
{
    int64_t now = clock_now();
    int result = 0;

    bookings_sort(&listing->found);
    for (size_t i = 0; result == 0 && i < listing->found.count; i++) {
        if (listing->to_skip-- > 0)
            continue;
        booking_add_json(&listing->answer.out, listing->question.kind, &listing->found.items[i], now);
        answer_end_row(&listing->answer);
        result = answer_flush_if_full(&listing->answer);
    }
    bookings_release(&listing->found);
    return result < 0 ? cms_error_set(err, ECANCELED, "interrupted") : 0;
}

static void consider(const struct booking *booking, void *context)
{
    struct listing *listing = context;

    if (question_matches(&listing->question, listing->inventory, booking))
        bookings_add_copy(&listing->found, booking);
}

static bool wants_only_running(const struct question *question)
{
    for (size_t i = 0; i < question->states.count; i++)
        if (strcmp(string_table_get(&question->states, i).data, "RUNNING") != 0)
            return false;
    return question->states.count > 0;
}

/* Returns whether memory holds the whole answer. If not, it is searched only for want of a database. */
static bool search_memory(struct listing *listing)
{
    const struct question *question = &listing->question;
    struct ledger *ledger = listing->mirror->ledger;

    answer_set_change(listing->answer.request, ledger_lock(ledger));
    const struct shelf *shelf = jobs_shelf(ledger_memory(ledger, &jobs_part), question->kind);
    int64_t horizon = shelf_horizon(shelf);
    bool is_whole = !question_may_want_steps(question) &&
                    (horizon == NO_TIME || question->since > horizon ||
                     (listing->answer.stale && wants_only_running(question) && horizon < clock_now()));
    listing->inventory = nodes_inventory(ledger_memory(ledger, &nodes_part));
    if (is_whole || listing->answer.stale)
        shelf_visit(shelf, consider, listing);
    ledger_unlock(ledger);
    return is_whole;
}

/* The table's rows that match and begin after a time. */
struct page {
    struct database_connection *connection;
    enum booking_kind kind;
    struct condition condition;
    int64_t *after; /* the condition's last value */
};

static int ask_page(struct page *page, const char *what, const char *order, int64_t offset, int64_t *number,
                    struct cms_error *err)
{
    struct buffer sql = { 0 };

    buffer_printf(&sql, "SELECT %s FROM %s WHERE %s %s LIMIT 1 OFFSET %lld", what, tables_name(page->kind),
                  buffer_text(&page->condition.sql), order, (long long)offset);
    int result = database_query_number(page->connection, buffer_text(&sql), page->condition.values,
                                       page->condition.count, number, err);
    buffer_release(&sql);
    return result;
}

static int skip_to_newest(struct listing *listing, struct page *page, struct cms_error *err)
{
    int64_t limit = listing->question.limit, oldest, count = 0;
    int found = ask_page(page, "from_time", "ORDER BY from_time DESC", limit - 1, &oldest, err);

    if (found <= 0)
        return found;
    *page->after = oldest - 1;
    found = ask_page(page, "COUNT(*)", "", 0, &count, err);
    listing->to_skip = count - limit;
    return found;
}

/* A page ends between two times, so that it needs no other key. Returns whether more may follow, or -1. */
static int send_page(struct listing *listing, struct page *page, struct cms_error *err)
{
    struct buffer rest = { 0 };
    int64_t last = INT64_MAX;
    int more = ask_page(page, "from_time", "ORDER BY from_time", PAGE_ROWS, &last, err);

    last = more > 0 ? last : INT64_MAX;
    buffer_printf(&rest, "%s AND from_time <= %lld", buffer_text(&page->condition.sql), (long long)last);
    if (more < 0 ||
        tables_select(page->connection, page->kind, buffer_text(&rest), page->condition.values,
                      page->condition.count, &listing->found, err) < 0 ||
        send_found(listing, err) < 0)
        more = -1;
    *page->after = last;
    buffer_release(&rest);
    return more;
}

static int send_from_tables(struct listing *listing, struct cms_error *err)
{
    struct page page = { .connection = database_acquire(listing->mirror->database, err),
                         .kind = listing->question.kind };
    int result = page.connection ? question_make_condition(&listing->question, page.connection,
                                                           listing->mirror->ledger, &page.condition, err)
                                 : -1;

    condition_add(&page.condition, " AND from_time > ?", DB_NUMBER(INT64_MIN));
    page.after = &page.condition.values[page.condition.count - 1].number;
    if (result >= 0 && listing->question.limit != INT64_MAX)
        result = skip_to_newest(listing, &page, err);
    while (result >= 0 && (result = send_page(listing, &page, err)) > 0)
        continue;
    condition_release(&page.condition);
    database_release(page.connection);
    return result;
}

static int send_all(struct listing *listing, struct cms_error *err)
{
    bool is_whole = listing->question.limit == 0 || search_memory(listing);

    if (!is_whole && !listing->answer.stale)
        return send_from_tables(listing, err);
    listing->to_skip = (int64_t)listing->found.count - listing->question.limit;
    listing->to_skip = listing->to_skip < 0 ? 0 : listing->to_skip;
    if (send_found(listing, err) < 0)
        return -1;
    if (is_whole)
        return 0;
    answer_flush(&listing->answer);
    return cms_error_set(err, ENOTCONN, "the database is away, and only it has steps and older entries");
}

static void list(struct http_request *request, struct mirror *mirror, enum booking_kind kind,
                 const char *const *params)
{
    struct listing listing = { .mirror = mirror };
    struct cms_error err;

    if (answer_begin(&listing.answer, request, mirror->ledger, params) < 0)
        return;
    int result = question_read(&listing.question, kind, &listing.answer, mirror->ledger, &err);
    if (result == 0 && !listing.answer.stale)
        result = question_check_states(&listing.question, mirror->database, &err);
    answer_end(&listing.answer, result < 0 ? -1 : send_all(&listing, &err), &err);
    bookings_release(&listing.found);
    question_release(&listing.question);
}

void route_jobs(struct http_request *request, void *context)
{
    static const char *const params[] = { "nodes", "user",  "state", "since", "until",
                                          "id",    "steps", "limit", NULL };

    list(request, context, BOOKING_JOB, params);
}

void route_reservations(struct http_request *request, void *context)
{
    static const char *const params[] = { "nodes", "since", "until", "limit", NULL };

    list(request, context, BOOKING_RESERVATION, params);
}
