#include "logmgr/trace/app/app_reader.h"

#include "common/clock.h"
#include "logmgr/trace/folders.h"
#include "logmgr/trace/graph.h"

#include <errno.h>

struct reading {
    struct app_reducer *reducer;
    uint64_t count;
    uint32_t uid;
    int64_t time; /* of the last event */
};

static const char *const event_names[] = {
    [APP_BEGIN] = "cms_app:begin", [APP_END] = "cms_app:end",         [APP_COUNTER] = "cms_app:counter",
    [APP_SEND] = "cms_app:send",   [APP_RECEIVE] = "cms_app:receive",
};

/* Any program can declare events of these names, so no field is taken to be there, or of its usual type. */
static const bt_field *member(const bt_field *parent, const char *name, bt_field_class_type type)
{
    const bt_field *field =
        parent ? bt_field_structure_borrow_member_field_by_name_const(parent, name) : NULL;

    return field && bt_field_get_class_type(field) == type ? field : NULL;
}

static const char *text_of(const bt_field *parent, const char *name)
{
    const bt_field *field = member(parent, name, BT_FIELD_CLASS_TYPE_STRING);

    return field ? bt_field_string_get_value(field) : NULL;
}

static int32_t number_of(const bt_field *parent, const char *name)
{
    const bt_field *field = member(parent, name, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER);

    return field ? (int32_t)bt_field_integer_signed_get_value(field) : -1;
}

static double value_of(const bt_field *payload)
{
    const bt_field *field = member(payload, "value", BT_FIELD_CLASS_TYPE_DOUBLE_PRECISION_REAL);

    if (field)
        return bt_field_real_double_precision_get_value(field);
    field = member(payload, "bytes", BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER);
    return field ? (double)bt_field_integer_unsigned_get_value(field) : 0;
}

static void take_event(struct reading *reading, const bt_message *message)
{
    const bt_event *raw = bt_message_event_borrow_event_const(message);
    const bt_field *payload = bt_event_borrow_payload_field_const(raw);
    const bt_field *context = bt_event_borrow_common_context_field_const(raw);
    struct span name = span_of(bt_event_class_get_name(bt_event_borrow_class_const(raw)));
    size_t kind = 0;
    int64_t time;

    reading->count++;
    while (kind < ARRAY_SIZE(event_names) && !span_is(name, event_names[kind]))
        kind++;
    if (kind == ARRAY_SIZE(event_names))
        return;
    if (bt_clock_snapshot_get_ns_from_origin(bt_message_event_borrow_default_clock_snapshot_const(message),
                                             &time) ||
        time < 0) {
        bt_current_thread_clear_error();
        return;
    }
    reading->time = time;
    app_reducer_add(reading->reducer,
                    &(struct app_event){ kind, time, reading->uid, number_of(context, "vpid"),
                                         number_of(context, "vtid"), number_of(payload, "rank"),
                                         number_of(payload, "peer"), text_of(context, "procname"),
                                         text_of(payload, "job"), text_of(payload, "name"),
                                         kind > APP_END ? value_of(payload) : 0 });
}

static void take_loss(const struct reading *reading, const bt_message *message)
{
    uint64_t count = 0;

    /* LTTng counts from the session's start, so each later chunk opens with an old loss, without a number. */
    if (bt_message_get_type(message) == BT_MESSAGE_TYPE_DISCARDED_EVENTS &&
        !bt_message_discarded_events_get_count(message, &count))
        return;
    app_reducer_add(reading->reducer,
                    &(struct app_event){ .kind = APP_LOST,
                                         .time = reading->time ? reading->time : clock_now() * 1000,
                                         .uid = reading->uid,
                                         .value = (double)count });
}

/* The session daemon writes whose buffers these are; the program has no say in it. */
static int take_stream(struct reading *reading, const bt_stream *stream, struct cms_error *err)
{
    const bt_value *uid = bt_trace_borrow_environment_entry_value_by_name_const(
        bt_stream_borrow_trace_const(stream), "tracer_buffering_id");

    if (!uid || !bt_value_is_signed_integer(uid))
        return cms_error_set(err, EBADMSG, "the trace does not name its user, as LTTng 2.11 and later do");
    reading->uid = (uint32_t)bt_value_integer_signed_get(uid);
    return 0;
}

static int take_message(const bt_message *message, void *reading, struct cms_error *err)
{
    bt_message_type type = bt_message_get_type(message);

    if (type == BT_MESSAGE_TYPE_STREAM_BEGINNING)
        return take_stream(reading, bt_message_stream_beginning_borrow_stream_const(message), err);
    if (type == BT_MESSAGE_TYPE_EVENT)
        take_event(reading, message);
    else if (type == BT_MESSAGE_TYPE_DISCARDED_EVENTS || type == BT_MESSAGE_TYPE_DISCARDED_PACKETS)
        take_loss(reading, message);
    return 0;
}

static int read_folder(struct span folder, struct reading *reading, struct cms_error *err)
{
    struct string_table one = { 0 };
    int result = string_table_add(&one, folder) < 0 ? cms_error_set(err, ENOMEM, "out of memory")
                                                    : trace_graph_run(&one, take_message, reading, err);

    string_table_release(&one);
    return result;
}

int app_read(const char *path, struct app_reducer *reducer, uint64_t *count, struct cms_error *err)
{
    struct string_table folders = { 0 };
    int result = trace_folders_find(path, "kernel", &folders, err);

    for (size_t i = 0; i < folders.count; i++) {
        struct reading reading = { .reducer = reducer };
        if (read_folder(string_table_get(&folders, i), &reading, err) < 0)
            result = -1;
        *count += reading.count;
    }
    string_table_release(&folders);
    return result;
}
