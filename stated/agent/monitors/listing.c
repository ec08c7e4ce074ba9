#include "stated/agent/monitors/listing.h"

#include "common/decimal.h"
#include "common/text.h"

static void begin_row(struct buffer *out, const char *label, const char *name)
{
    buffer_printf(out, "%-12s %-44s ", label, name);
}

static void end_row(struct buffer *out)
{
    while (buffer_len(out) && buffer_data(out)[buffer_len(out) - 1] == ' ')
        buffer_truncate(out, buffer_len(out) - 1);
    buffer_add_char(out, '\n');
}

static void list_as_text(struct sample *sample, struct buffer *out)
{
    for (size_t i = 0; i < sample->check_names.count; i++) {
        const struct sample_check *check = &sample->checks[i];
        bool says_nothing = check->status == CHECK_OK && (check->is_of_limit || (!i && !*check->text));
        if (says_nothing)
            continue;
        begin_row(out, check_status_name(check->status), string_table_get(&sample->check_names, i).data);
        buffer_add_text(out, check->text);
        end_row(out);
    }
    for (size_t i = 0; i < sample->reading_names.count; i++) {
        struct span name = string_table_get(&sample->reading_names, i);
        int check = string_table_find(&sample->check_names, name);
        if (check >= 0 && sample->checks[check].is_of_limit && sample->checks[check].status != CHECK_OK)
            continue;
        begin_row(out, check >= 0 && sample->checks[check].is_of_limit ? "ok" : "", name.data);
        decimal_add_measure(out, sample->readings[i].value, sample->readings[i].unit);
        end_row(out);
    }
    for (size_t i = 0; i < sample->event_count; i++) {
        begin_row(out, "event", sample->settings->name);
        text_add_printable(out, buffer_span(&sample->events[i].message));
        end_row(out);
    }
}

static void begin_object(struct buffer *out, const struct sample *sample, const char *key, struct span name)
{
    buffer_printf(out, "{\"monitor\":\"%s\",\"%s\":", sample->settings->name, key);
    text_add_json(out, name);
}

static void end_object(struct buffer *out, const char *key, struct span text)
{
    if (text.len) {
        buffer_printf(out, ",\"%s\":", key);
        text_add_json(out, text);
    }
    buffer_add_text(out, "}\n");
}

static void list_as_json(struct sample *sample, struct buffer *out)
{
    for (size_t i = 0; i < sample->check_names.count; i++) {
        begin_object(out, sample, "check", string_table_get(&sample->check_names, i));
        buffer_printf(out, ",\"status\":\"%s\"", check_status_name(sample->checks[i].status));
        end_object(out, "text", span_of(sample->checks[i].text));
    }
    for (size_t i = 0; i < sample->reading_names.count; i++) {
        begin_object(out, sample, "reading", string_table_get(&sample->reading_names, i));
        buffer_add_text(out, ",\"value\":");
        decimal_add(out, sample->readings[i].value);
        end_object(out, "unit", span_of(sample->readings[i].unit));
    }
    for (struct sample_event *event = sample->events; event < sample->events + sample->event_count; event++) {
        begin_object(out, sample, "event", span_of(event->type));
        buffer_printf(out, ",\"severity\":\"%s\",\"fields\":%s",
                      record_severity_name((unsigned)event->severity), buffer_text(&event->fields));
        end_object(out, "text", buffer_span(&event->message));
    }
}

void sample_list(struct sample *sample, bool as_json, struct buffer *out)
{
    if (as_json)
        list_as_json(sample, out);
    else
        list_as_text(sample, out);
}
