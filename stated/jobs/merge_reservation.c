/* merge_reservation.c - the lives of one reservation's name, by replaying its facts in time order. */
#include "stated/jobs/merge.h"

#include "common/nodeset.h"
#include "common/timestamp.h"
#include "server/memory.h"

#include <sys/param.h>

#include <jansson.h>

enum {
    MAX_CLAIMS = 1000,
    MAX_CLAIMS_BYTES = 256 << 10
};

struct life {
    struct booking booking;
    int64_t closed_at; /* when it was removed, or NO_TIME */
    json_t *claims;    /* by apid */
    struct nodeset *claimed;
};

struct lives {
    struct life *items;
    size_t count, capacity;
};

static bool has_same_start(const struct life *life, const struct fact *fact)
{
    return life->booking.start != NO_TIME && fact->says.start != NO_TIME &&
           llabs(life->booking.start - fact->says.start) <= MERGE_SLACK;
}

/* An end that names its start may come after the name is in use again. */
static struct life *find_life(const struct lives *lives, const struct fact *fact)
{
    struct life *latest = NULL;

    for (size_t i = lives->count; i-- > 0;) {
        struct life *life = &lives->items[i];
        if (!booking_may_share_cluster(&life->booking, &fact->says))
            continue;
        if (fact->verb != FACT_END || has_same_start(life, fact))
            return life;
        latest = latest ? latest : life;
    }
    return latest;
}

static bool begins_anew(const struct life *life, const struct fact *fact)
{
    const struct booking *old = &life->booking;
    const char *batch_id = fact->says.texts[BOOKING_BATCH_ID];

    if (batch_id && old->texts[BOOKING_BATCH_ID] && !booking_has(old, BOOKING_BATCH_ID, batch_id))
        return true;
    if (life->closed_at != NO_TIME)
        return fact->verb == FACT_START ||
               (fact->verb == FACT_CLAIM && fact->time > life->closed_at + MERGE_SLACK);
    if (fact->says.start == NO_TIME || old->start == NO_TIME || has_same_start(life, fact) ||
        fact->verb == FACT_END)
        return false;
    /* A daily reservation moves on to its next day by an update. */
    return (fact->verb == FACT_START && old->start <= fact->time) ||
           (old->end != NO_TIME && old->end <= fact->time && fact->says.start >= old->end);
}

static struct life *add_life(struct lives *lives)
{
    lives->items = memory_grow(lives->items, lives->count, &lives->capacity, sizeof(*lives->items));
    lives->items[lives->count] = (struct life){ BOOKING_INIT, NO_TIME, memory_require(json_object()),
                                                memory_require(nodeset_create()) };
    return &lives->items[lives->count++];
}

static void take_claim(struct life *life, const struct fact *fact)
{
    const char *apid = fact->says.texts[BOOKING_APID], *nodes = fact->says.texts[BOOKING_NODES];
    struct buffer time = { 0 };

    if (nodes && nodeset_count(life->claimed) < NODESET_MAX_NAMES)
        nodeset_add(life->claimed, nodes, NULL);
    if (!apid)
        return;
    if (!json_object_get(life->claims, apid))
        json_object_set_new(life->claims, apid, json_pack("{ss}", "apid", apid));
    json_t *claim = json_object_get(life->claims, apid);
    timestamp_add(&time, fact->time);
    json_object_set_new(claim, fact->verb == FACT_CLAIM ? "start" : "end", json_string(buffer_text(&time)));
    if (nodes)
        json_object_set_new(claim, "nodes", json_string(nodes));
    if (json_object_size(life->claims) > MAX_CLAIMS)
        json_object_del(life->claims, json_object_iter_key(json_object_iter(life->claims)));
    buffer_release(&time);
}

static void close_life(struct life *life, int64_t time)
{
    if (life->closed_at == NO_TIME)
        life->closed_at = time;
}

static void take_fact(struct life *life, const struct fact *fact)
{
    struct booking *booking = &life->booking;
    bool is_claim = fact->verb == FACT_CLAIM || fact->verb == FACT_RELEASE;

    if (!booking->texts[BOOKING_NAME])
        booking->from = fact->time;
    for (int i = 0; i < BOOKING_TEXTS; i++)
        if (fact->says.texts[i] && booking_columns[i].is_of[BOOKING_RESERVATION] &&
            !(is_claim && (i == BOOKING_NODES || i == BOOKING_NODE_COUNT || i == BOOKING_STATE)))
            booking_set(booking, i, fact->says.texts[i]);
    booking->subject = fact->says.subject;
    booking->until = MAX(booking->until, merge_believed_until(fact));
    if (is_claim) {
        take_claim(life, fact);
        return;
    }
    if (fact->says.start != NO_TIME)
        booking->start = fact->says.start;
    else if (fact->verb == FACT_START && booking->start == NO_TIME)
        booking->start = fact->time;
    if (fact->verb == FACT_END)
        close_life(life, fact->says.end == NO_TIME ? fact->time : MIN(fact->time, fact->says.end));
    else if (fact->says.end != NO_TIME)
        booking->end = fact->says.end;
}

static void add_claims(struct life *life)
{
    json_t *list = memory_require(json_array()), *claim;
    struct buffer text = { 0 };
    const char *apid;

    json_object_foreach (life->claims, apid, claim)
        json_array_append(list, claim);
    while (json_dumpb(list, NULL, 0, JSON_COMPACT) > MAX_CLAIMS_BYTES)
        for (size_t half = (json_array_size(list) + 1) / 2; half > 0; half--)
            json_array_remove(list, 0);
    if (json_array_size(list))
        life->booking.texts[BOOKING_CLAIMS] = memory_require(json_dumps(list, JSON_COMPACT));
    if (!life->booking.texts[BOOKING_NODES] && nodeset_count(life->claimed)) {
        nodeset_fold(life->claimed, &text);
        booking_set(&life->booking, BOOKING_NODES,
                    buffer_len(&text) < MAX_CLAIMS_BYTES ? buffer_text(&text) : NULL);
        buffer_clear(&text);
        buffer_add_number(&text, nodeset_count(life->claimed));
        booking_set(&life->booking, BOOKING_NODE_COUNT, buffer_text(&text));
    }
    buffer_release(&text);
    json_decref(list);
}

static void settle(struct life *life)
{
    struct booking *booking = &life->booking;

    if (life->closed_at != NO_TIME) {
        booking_set(booking, BOOKING_STATE, life->closed_at < booking->start ? "CANCELLED" : "ENDED");
        booking->end = booking->end == NO_TIME ? life->closed_at : MIN(booking->end, life->closed_at);
        booking->end = MAX(booking->end, booking->start);
    } else if (booking_has(booking, BOOKING_STATE, "ACTIVE") ||
               booking_has(booking, BOOKING_STATE, "INACTIVE")) {
        booking_set(booking, BOOKING_STATE, NULL); /* these change with the time, and no event tells */
    }
    booking->from = booking->start == NO_TIME ? booking->from : booking->start;
    booking->until = MAX(booking->from, booking->end == NO_TIME ? booking->until : booking->end);
    add_claims(life);
}

void merge_reservation(const struct fact *facts, size_t count, struct bookings *result)
{
    struct lives lives = { 0 };

    for (const struct fact *fact = facts; fact < facts + count; fact++) {
        struct life *life = find_life(&lives, fact);
        if (life && begins_anew(life, fact)) {
            close_life(life, fact->time);
            life = NULL;
        }
        take_fact(life ? life : add_life(&lives), fact);
    }
    for (size_t i = 0; i < lives.count; i++) {
        settle(&lives.items[i]);
        *bookings_add(result) = lives.items[i].booking;
        json_decref(lives.items[i].claims);
        nodeset_destroy(lives.items[i].claimed);
    }
    free(lives.items);
}
