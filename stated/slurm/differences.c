#include "stated/slurm/differences.h"

#include "common/timestamp.h"
#include "server/json_clean.h"
#include "server/memory.h"

#include <stdarg.h>

json_t *differences_add(struct differences *differences, const char *type, const char *format, ...)
{
    char message[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    json_t *event =
        memory_require(json_pack("{sssos{ss}}", "type", type, "message", json_clean_string(span_of(message)),
                                 "fields", "scheduler", "slurm"));
    difference_set(event, "cluster", span_of(differences->cluster));
    json_array_append_new(differences->events, event);
    return event;
}

void difference_set(json_t *event, const char *key, struct span value)
{
    if (value.len)
        json_object_set_new(strcmp(key, "job") == 0 ? event : json_object_get(event, "fields"), key,
                            json_clean_string(value));
}

void difference_set_time(json_t *event, const char *key, int64_t time)
{
    struct buffer text = { 0 };

    if (time != NO_TIME)
        timestamp_add_seconds(&text, time);
    difference_set(event, key, buffer_span(&text));
    buffer_release(&text);
}

bool differences_may_concern(const struct differences *differences, const struct booking *booking)
{
    return booking_has(booking, BOOKING_SCHEDULER, "slurm") &&
           (!booking->texts[BOOKING_CLUSTER] || booking_has(booking, BOOKING_CLUSTER, differences->cluster));
}
