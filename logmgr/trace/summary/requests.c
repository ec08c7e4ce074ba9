/* requests.c - block requests, from their issue to the driver until they complete. */
#include "logmgr/trace/summary/private.h"

#include <stdio.h>

enum {
    REQUESTS_MAX = 65536,
    MINOR_BITS = 20,
    SECTOR_SIZE = 512
};

struct block_request {
    uint64_t place[2]; /* device and sector */
    int64_t since;
    UT_hash_handle hh;
};

static struct block_request *find_request(const struct summary *summary, const struct trace_event *event)
{
    const uint64_t place[2] = { event->block.device, event->block.sector };
    struct block_request *request;

    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it cannot follow bytes of a word */
    HASH_FIND(hh, summary->requests, place, sizeof(place), request);
    return request;
}

static void forget(struct summary *summary, struct block_request *request)
{
    HASH_DEL(summary->requests, request);
    free(request);
}

/* Requests without data, such as flushes, have no sector by which their two ends could be matched. */
int requests_issue(struct summary *summary, const struct trace_event *event)
{
    if (!event->block.sectors)
        return 0;
    struct block_request *request = find_request(summary, event);
    if (!request) {
        if (!(request = calloc(1, sizeof(*request))))
            return -1;
        request->place[0] = event->block.device;
        request->place[1] = event->block.sector;
        HASH_ADD(hh, summary->requests, place, sizeof(request->place), request);
    }
    request->since = summary->now;
    if (HASH_COUNT(summary->requests) > REQUESTS_MAX)
        forget(summary, summary->requests);
    return 0;
}

static struct row *row_of(struct summary *summary, const struct trace_event *event)
{
    const struct rows *disks = &summary->tables[TABLE_DISKS];
    const char *operation = event->block.is_write ? "write" : "read";
    uint32_t device = event->block.device;
    char name[64];

    snprintf(name, sizeof(name), "%u:%u %s", device >> MINOR_BITS, device % (1u << MINOR_BITS), operation);
    for (size_t i = 0; i < disks->names.count; i++)
        if (disks->rows[i].number == device)
            snprintf(name, sizeof(name), "%.40s %s", rows_name(disks, i), operation);
    int index = rows_add(&summary->tables[TABLE_BLOCK], name);
    return index < 0 ? NULL : &summary->tables[TABLE_BLOCK].rows[index];
}

int requests_complete(struct summary *summary, const struct trace_event *event)
{
    if (!event->block.sectors)
        return 0;
    struct block_request *request = find_request(summary, event);
    struct row *row = row_of(summary, event);
    if (!row)
        return -1;
    measure_count(row->of);
    SUMMARY_ADD(summary, block_errors, event->block.failed);
    for (int period = 0; period < PERIODS; period++)
        row->bytes[period] += (uint64_t)event->block.sectors * SECTOR_SIZE;
    if (request && summary_can_time(summary, request->since)) {
        measure_time(row->of, summary->now - request->since);
        histogram_add(&summary->block_histogram, summary->now - request->since);
    }
    if (request)
        forget(summary, request);
    return 0;
}

int requests_name_disk(struct summary *summary, const struct trace_event *event)
{
    int index = rows_add(&summary->tables[TABLE_DISKS], event->block.name);

    if (index >= 0)
        summary->tables[TABLE_DISKS].rows[index].number = event->block.device;
    return index < 0 ? -1 : 0;
}

void requests_release(struct summary *summary)
{
    while (summary->requests)
        forget(summary, summary->requests); /* NOLINT(clang-analyzer-unix.Malloc): HASH_DEL moves the head */
}
