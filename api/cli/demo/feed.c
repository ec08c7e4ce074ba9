#include "cli/demo/feed.h"

#include "cli/demo/world.h"
#include "cli/session.h"
#include "common/clock.h"
#include "common/fields.h"
#include "common/record_json.h"
#include "common/text.h"

#include <errno.h>

enum {
    BATCH_BYTES = 2 << 20,
    /* Long enough for two rounds of readings, which an anomaly takes. */
    NEWS_SECONDS = 32 * MINUTE,
};

struct feed {
    struct cms *cms;
    struct plan *plan;
    struct world *world;
    struct cms_import *import;
    struct buffer history, key, value;
    int64_t news_since; /* in microseconds since 1970 */
    bool has_failed;
    struct cms_error failure;
};

static const char *text_of(struct buffer *spare, struct span bytes)
{
    buffer_clear(spare);
    buffer_add_span(spare, bytes);
    return buffer_text(spare);
}

static int describe(struct feed *feed, struct cms_record *copy, const struct record *record)
{
    struct cms_error *err = &feed->failure;
    struct span rest = record->fields, key, value;
    int result = 0;

    cms_record_set_time(copy, record->time);
    result |= cms_record_set(copy, "source", record_source_name(record->source), err);
    result |=
        cms_record_set(copy, "facility", record_facility_name(record->priority / RECORD_SEVERITIES), err);
    result |=
        cms_record_set(copy, "severity", record_severity_name(record->priority % RECORD_SEVERITIES), err);
    for (int part = 0; part < PART_ORIGIN; part++)
        result |=
            cms_record_set(copy, record_part_name(part), text_of(&feed->value, record->parts[part]), err);
    while (fields_next(&rest, &key, &value)) {
        buffer_clear(&feed->value);
        text_decode_json(&feed->value, value);
        result |= cms_record_set_field(copy, text_of(&feed->key, key), buffer_text(&feed->value), err);
    }
    return result;
}

/* Old lines are imported, so that no rule takes them for news and a silent node is not heard from. The
 * scheduler's are not, since an import sets no node's state. */
static void take(void *context, const struct record *record)
{
    struct feed *feed = context;

    if (record->time < feed->news_since && record->source != SOURCE_SCHEDULER) {
        record_add_json_line(&feed->history, record);
    } else if (!feed->has_failed) {
        struct cms_record *copy = cms_record_create(&feed->failure);
        feed->has_failed = !copy || describe(feed, copy, record) < 0 ||
                           cms_log_record(feed->cms, copy, record->message.data, record->message.len,
                                          CMS_LOG_WAIT, &feed->failure) < 0;
        cms_record_destroy(copy);
    }
}

struct feed *feed_open(struct cms *cms, struct plan *plan, struct cms_error *err)
{
    struct feed *feed = calloc(1, sizeof(*feed));

    if (!feed || !(feed->world = world_create(plan, take, feed))) {
        cms_error_set(err, ENOMEM, "out of memory");
        goto fail;
    }
    feed->cms = cms;
    feed->plan = plan;
    if ((feed->import = cms_import_open(cms, err)) &&
        cms_import_set(feed->import, "format", "export", err) == 0)
        return feed;
fail:
    feed_close(feed);
    return NULL;
}

void feed_close(struct feed *feed)
{
    if (feed) {
        cms_import_close(feed->import);
        world_destroy(feed->world);
        buffer_release(&feed->history);
        buffer_release(&feed->key);
        buffer_release(&feed->value);
    }
    free(feed);
}

static int commit(struct feed *feed, int64_t second, struct cms_error *err)
{
    if (feed->has_failed || feed->history.failed)
        return cms_error_set(err, EIO, "%s", feed->has_failed ? feed->failure.text : "out of memory");
    if (buffer_len(&feed->history) &&
        !cms_import_send(feed->import, buffer_data(&feed->history), buffer_len(&feed->history), err))
        return -1;
    buffer_clear(&feed->history);
    if (cms_flush(feed->cms, err) < 0)
        return -1;
    feed->plan->told = second;
    return plan_save(feed->plan, err);
}

int feed_catch_up(struct feed *feed, struct cms_error *err)
{
    int64_t present = plan_present(feed->plan), second = feed->plan->told;

    feed->news_since = (feed->plan->epoch + present - NEWS_SECONDS) * USEC_PER_SEC;
    if (second >= 0 && second < present + plan_start(feed->plan))
        world_skip(feed->world, present + plan_start(feed->plan));
    while (second < present && !session_is_stopped()) {
        while (second < present && buffer_len(&feed->history) < BATCH_BYTES)
            second = world_step(feed->world);
        if (commit(feed, second, err) < 0)
            return -1;
    }
    return 0;
}

/* Only an import tells the cursor, and one of nothing will do. */
int feed_settle(struct feed *feed, struct cms_error *err)
{
    struct cms_row *answer = cms_import_send(feed->import, "\n", 1, err);

    return answer ? cms_sync(feed->cms, cms_row_text(answer, "cursor"), err) : -1;
}
