#include "common/delay.h"

#include "common/clock.h"
#include "common/fields.h"
#include "common/take.h"

#include <inttypes.h>
#include <stdio.h>

#define FIELD "delay_minutes"
#define MINUTE (60 * USEC_PER_SEC)

int64_t delay_of(const struct record *record)
{
    struct buffer value = { 0 };
    int minutes = 0;

    fields_get(record->fields, span_of(FIELD), &value);
    struct span digits = buffer_span(&value);
    take_number(&digits, 1, 9, &minutes);
    buffer_release(&value);
    return minutes * MINUTE;
}

void delay_add_hop(struct record *record, struct record_scratch *scratch, int64_t sent)
{
    char minutes[24];

    if (record->imported || record->received <= 0 || sent - record->received < MINUTE)
        return;
    snprintf(minutes, sizeof(minutes), "%" PRId64,
             delay_of(record) / MINUTE + (sent - record->received) / MINUTE);
    record_set_field(record, scratch, span_of(FIELD), span_of(minutes));
}
