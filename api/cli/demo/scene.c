#include "cli/demo/scene.h"

#include "common/clock.h"
#include "common/fields.h"
#include "common/timestamp.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

#include <xxhash.h>

int dice_throw(struct dice *dice, int sides)
{
    dice->throws++;
    return (int)(XXH3_64bits(dice, sizeof(*dice)) % (uint64_t)sides);
}

bool scene_tells(const struct world *world, int64_t began)
{
    return world->now > world->plan.told && (began < world->skip_from || began >= world->skip_until);
}

void scene_field(struct world *world, const char *key, const char *format, ...)
{
    char value[128];
    va_list args;

    va_start(args, format);
    vsnprintf(value, sizeof(value), format, args);
    va_end(args);
    fields_add(&world->fields, span_of(key), span_of(value));
}

void scene_time_field(struct world *world, const char *key, int64_t second)
{
    buffer_clear(&world->message);
    timestamp_add_seconds(&world->message, (world->plan.epoch + second) * USEC_PER_SEC);
    fields_add(&world->fields, span_of(key), buffer_span(&world->message));
}

static struct span optional_number(char digits[static 12], int number)
{
    return span_make(digits, number ? (size_t)snprintf(digits, 12, "%d", number) : 0);
}

void scene_say(struct world *world, struct line line, const char *format, ...)
{
    struct machine_name name = machine_name(line.node);
    struct record record = RECORD_INIT;
    char message[512], pid[12], job[12];
    va_list args;

    va_start(args, format);
    vsnprintf(message, sizeof(message), format, args);
    va_end(args);
    world->usec += 1 + dice_throw(&world->detail, 900);
    world->usec = MIN(world->usec, USEC_PER_SEC - 1);
    record.time = record.received = (world->plan.epoch + world->now - line.ago) * USEC_PER_SEC + world->usec;
    record.priority = (uint8_t)line.priority;
    record.source = (uint8_t)line.source;
    record.trusted = true;
    record.origin = span_of("simulated");
    record.host = span_of(line.host ? line.host : name.text);
    record.program = span_of(line.program);
    record.pid = optional_number(pid, line.pid);
    record.type = span_of(line.type);
    record.job = optional_number(job, line.job);
    record.fields = buffer_span(&world->fields);
    record.message = span_of(message);
    if (line.host || world->nodes[line.node].quiet_until <= world->now)
        world->listener(world->context, &record);
    buffer_clear(&world->fields);
}
