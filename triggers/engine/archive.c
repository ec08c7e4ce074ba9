#include "triggers/engine/archive.h"

#include "common/take.h"
#include "server/memory.h"

#include <sys/param.h>

enum {
    DIGIT_BITS = 7,
    MORE = 1 << DIGIT_BITS,
};

/* LEB128 */
void archive_put_number(struct buffer *out, int64_t number)
{
    uint64_t bits = (uint64_t)number;

    for (; bits >= MORE; bits >>= DIGIT_BITS)
        buffer_add_char(out, (char)(bits | MORE));
    buffer_add_char(out, (char)bits);
}

int64_t archive_take_number(struct archive *in)
{
    uint64_t bits = 0;

    for (int shift = 0; shift < 64 && in->rest.len && !in->failed; shift += DIGIT_BITS) {
        uint64_t digit = (unsigned char)take_bytes(&in->rest, 1).data[0];
        bits |= digit % MORE << shift;
        if (digit < MORE)
            return (int64_t)bits;
    }
    in->failed = true;
    return 0;
}

void archive_put_flag(struct buffer *out, bool flag)
{
    archive_put_number(out, flag);
}

bool archive_take_flag(struct archive *in)
{
    return archive_take_number(in);
}

void archive_put_bytes(struct buffer *out, struct span bytes)
{
    archive_put_number(out, (int64_t)bytes.len);
    buffer_add_span(out, bytes);
}

struct span archive_take_bytes(struct archive *in)
{
    uint64_t len = (uint64_t)archive_take_number(in);

    in->failed |= len > in->rest.len;
    return take_bytes(&in->rest, in->failed ? 0 : len);
}

/* As differences, which are short. */
void archive_put_moments(struct buffer *out, const struct moments *moments, size_t new_count)
{
    size_t first = moments->count - MIN(new_count, moments->count);

    archive_put_number(out, (int64_t)(moments->count - first));
    for (size_t i = first; i < moments->count; i++)
        archive_put_number(out, moments_get(moments, i) - (i > first ? moments_get(moments, i - 1) : 0));
    archive_put_number(out, (int64_t)moments->count);
}

void archive_take_moments(struct archive *in, struct moments *moments)
{
    uint64_t time = 0;

    for (int64_t left = archive_take_number(in); left > 0 && !in->failed; left--) {
        time += (uint64_t)archive_take_number(in);
        moments_add(moments, (int64_t)time);
    }
    for (uint64_t count = (uint64_t)archive_take_number(in); moments->count > count;)
        moments_take(moments);
}

void archive_put_sighting(struct buffer *out, const struct sighting *sighting)
{
    archive_put_flag(out, sighting);
    if (!sighting)
        return;
    const struct record *record = &sighting->record;

    archive_put_number(out, record->time);
    archive_put_number(out, record->received);
    archive_put_number(out, record->priority);
    archive_put_number(out, record->source);
    archive_put_number(out, sighting->depth);
    archive_put_flag(out, record->count);
    archive_put_flag(out, record->trusted);
    for (int part = 0; part < RECORD_PARTS; part++)
        archive_put_bytes(out, record->parts[part]);
    archive_put_bytes(out, record->cname);
    archive_put_bytes(out, sighting->node);
    archive_put_bytes(out, sighting->captures);
}

struct sighting *archive_take_sighting(struct archive *in)
{
    struct sighting sighting = { 0 };
    struct record *record = &sighting.record;

    if (!archive_take_flag(in))
        return NULL;
    record->time = archive_take_number(in);
    record->received = archive_take_number(in);
    record->priority = (uint8_t)archive_take_number(in) % (RECORD_FACILITIES * RECORD_SEVERITIES);
    record->source = (uint8_t)archive_take_number(in) % RECORD_SOURCES;
    sighting.depth = (unsigned)archive_take_number(in);
    record->count = archive_take_flag(in);
    record->trusted = archive_take_flag(in);
    for (int part = 0; part < RECORD_PARTS; part++)
        record->parts[part] = archive_take_bytes(in);
    record->cname = archive_take_bytes(in);
    sighting.node = archive_take_bytes(in);
    sighting.captures = archive_take_bytes(in);
    return sighting_copy(&sighting);
}

void archive_put_alert(struct buffer *out, const struct alert *alert)
{
    archive_put_flag(out, alert);
    if (!alert)
        return;
    archive_put_number(out, alert->time);
    archive_put_bytes(out, alert->key);
    for (size_t i = 0; i <= alert->evidence_count; i++)
        archive_put_sighting(out, i < alert->evidence_count ? alert->evidence[i] : NULL);
    for (size_t i = 0; i < alert->nodes.count; i++)
        archive_put_bytes(out, string_table_get(&alert->nodes, i));
    archive_put_bytes(out, span_of(NULL));
    archive_put_number(out, (int64_t)alert->count);
    archive_put_number(out, (int64_t)alert->gathered);
    archive_put_number(out, alert->depth);
    archive_put_flag(out, alert->trusted);
    archive_put_flag(out, alert->is_recovery);
}

struct alert *archive_take_alert(struct archive *in)
{
    if (!archive_take_flag(in))
        return NULL;
    int64_t time = archive_take_number(in);
    struct alert *alert = alert_create(archive_take_bytes(in), time);

    for (struct sighting *sighting; (sighting = archive_take_sighting(in));)
        alert_add(alert, sighting);
    for (struct span node; (node = archive_take_bytes(in)).len;)
        memory_intern(&alert->nodes, node);
    alert->count = (uint64_t)archive_take_number(in);
    alert->gathered = (uint64_t)archive_take_number(in);
    alert->depth = (unsigned)archive_take_number(in);
    alert->trusted = archive_take_flag(in);
    alert->is_recovery = archive_take_flag(in);
    in->failed |= !alert->evidence_count;
    return alert;
}
