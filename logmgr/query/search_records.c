/* search_records.c - answers with the matching records, oldest first. */
#include "logmgr/query/search.h"

#include "common/record_json.h"
#include "common/text.h"
#include "logmgr/query/neighbours.h"
#include "logmgr/query/shapes.h"

struct listing {
    struct answer *answer;
    const struct roster *roster;
    enum record_detail detail;
    struct neighbours *neighbours; /* NULL without context */
    struct shapes shapes;          /* not clustered without with_pattern */
    struct buffer shape;
};

static void narrow(void *context, const struct scan_block *block)
{
    const struct listing *listing = context;

    if (listing->neighbours)
        neighbours_narrow(listing->neighbours, block);
}

static int take(void *context, struct sort_key key, struct span payload, struct cms_error *err)
{
    struct listing *listing = context;
    struct buffer *out = &listing->answer->lines;
    struct record record;

    if (ordered_read_record(listing->roster, payload, &record, err) < 0)
        return -1;
    buffer_add_char(out, '{');
    record_add_json_detail(out, &record, listing->detail);
    if (listing->shapes.patterns) {
        buffer_clear(&listing->shape);
        pattern_add_shape(&listing->shape, record.message);
        buffer_add_text(out, ",\"pattern\":");
        text_add_json(out, shapes_pattern(&listing->shapes, buffer_span(&listing->shape)));
    }
    if (listing->neighbours && !neighbours_is_match(listing->neighbours, record.host, key))
        buffer_add_text(out, ",\"context\":true");
    buffer_add_text(out, "}\n");
    return answer_send_if_full(listing->answer, err);
}

static int send_gathered(void *context, struct cms_error *err)
{
    return answer_send(((struct listing *)context)->answer, err);
}

static int list(struct scan *scan, const struct query_request *request, struct listing *listing,
                struct cms_error *err)
{
    struct sort_key from = SORT_KEY_FIRST;
    struct ordered_pass pass = { .reads_messages = true,
                                 .narrow = narrow,
                                 .describe = ordered_describe_record,
                                 .take = take,
                                 .pause = send_gathered,
                                 .context = listing };

    if (request->with_pattern &&
        (shapes_collect(&listing->shapes, scan, NULL, err) < 0 || shapes_cluster(&listing->shapes, err) < 0))
        return -1;
    if (request->limit != NO_LIMIT && ordered_find_start(scan, (uint64_t)request->limit, &from, err) < 0)
        return -1;
    if (request->context) {
        listing->neighbours = neighbours_find(scan, from, (size_t)request->context, err);
        if (!listing->neighbours)
            return -1;
        pass.bounds = neighbours_bounds(listing->neighbours);
        pass.ignores_parts = true;
        from = SORT_KEY_FIRST;
    }
    return ordered_run(scan, &pass, from, err);
}

int search_records(struct scan *scan, const struct query_request *request, struct answer *answer,
                   struct cms_error *err)
{
    struct listing listing = { .answer = answer, .roster = request->roster, .detail = request->detail };
    int result = list(scan, request, &listing, err);

    neighbours_destroy(listing.neighbours);
    shapes_release(&listing.shapes);
    buffer_release(&listing.shape);
    return result;
}
