#include "logmgr/trace/reader.h"

#include "logmgr/trace/decoder.h"
#include "logmgr/trace/folders.h"
#include "logmgr/trace/graph.h"

#include <errno.h>
#include <stdio.h>

#include <uthash.h>

#define USER_SPACE "it has only user-space events, which babeltrace2 can print"

struct known_class {
    const void *class;
    uint32_t name_id;
    struct decoder decoder;
    UT_hash_handle hh;
};

struct reader {
    struct trace_info *info;
    trace_handler *handler;
    void *context;
    struct known_class *classes;
    struct string_table names;
    struct string_table begun; /* the addresses of the streams that have had a packet */
    int64_t time;              /* of the last event */
};

static const struct known_class *know_class(struct reader *reader, const void *class)
{
    struct known_class *known;

    HASH_FIND_PTR(reader->classes, &class, known);
    if (known || !(known = calloc(1, sizeof(*known))))
        return known;
    known->class = class;
    decoder_init(&known->decoder, class);
    HASH_ADD_PTR(reader->classes, class, known);
    int name_id = string_table_add(&reader->names, span_of(known->decoder.name));
    known->name_id = (uint32_t)name_id;
    return name_id < 0 ? NULL : known;
}

static int take_event(struct reader *reader, const bt_message *message, struct cms_error *err)
{
    const bt_event *raw = bt_message_event_borrow_event_const(message);
    const struct known_class *known = know_class(reader, bt_event_borrow_class_const(raw));

    if (!known)
        return cms_error_set(err, ENOMEM, "out of memory");
    struct trace_event event = { .name_id = known->name_id };
    if (bt_clock_snapshot_get_ns_from_origin(bt_message_event_borrow_default_clock_snapshot_const(message),
                                             &event.time) ||
        event.time < 0) {
        bt_current_thread_clear_error();
        return cms_error_set(err, EBADMSG, "the trace is damaged: an event's time is out of range");
    }
    decoder_decode(&known->decoder, raw, &event);
    if (event.cpu >= TRACE_CPUS_MAX)
        return cms_error_set(err, EBADMSG, "the trace is damaged: it names CPU %u", event.cpu);
    reader->time = event.time;
    return reader->handler(&event, reader->context, err);
}

static void read_time(const bt_clock_snapshot *snapshot, int64_t *time)
{
    int64_t ns;

    if (bt_clock_snapshot_get_ns_from_origin(snapshot, &ns) == 0)
        *time = ns;
    else
        bt_current_thread_clear_error();
}

/* Leaves the times as they are where the trace has none. */
static void date_loss(const bt_message *message, int64_t *from, int64_t *to)
{
    if (bt_message_get_type(message) == BT_MESSAGE_TYPE_DISCARDED_EVENTS) {
        const bt_stream *stream = bt_message_discarded_events_borrow_stream_const(message);
        if (!bt_stream_class_discarded_events_have_default_clock_snapshots(
                bt_stream_borrow_class_const(stream)))
            return;
        read_time(bt_message_discarded_events_borrow_beginning_default_clock_snapshot_const(message), from);
        read_time(bt_message_discarded_events_borrow_end_default_clock_snapshot_const(message), to);
    } else {
        const bt_stream *stream = bt_message_discarded_packets_borrow_stream_const(message);
        if (!bt_stream_class_discarded_packets_have_default_clock_snapshots(
                bt_stream_borrow_class_const(stream)))
            return;
        read_time(bt_message_discarded_packets_borrow_beginning_default_clock_snapshot_const(message), from);
        read_time(bt_message_discarded_packets_borrow_end_default_clock_snapshot_const(message), to);
    }
}

/* A loss is told at the time of the event before it, which is 0 before the first. */
static int take_loss(struct reader *reader, const bt_message *message, struct cms_error *err)
{
    struct trace_event event = { .kind = TRACE_LOST, .time = reader->time, .name = "", .context_tid = -1 };
    uint64_t count = 0;

    if (bt_message_get_type(message) == BT_MESSAGE_TYPE_DISCARDED_EVENTS)
        event.lost.events = bt_message_discarded_events_get_count(message, &count) ? count : 0;
    else
        event.lost.packets = bt_message_discarded_packets_get_count(message, &count) ? count : 0;
    event.lost.from = event.lost.to = reader->time;
    date_loss(message, &event.lost.from, &event.lost.to);
    return reader->handler(&event, reader->context, err);
}

static const char *environment_text(const bt_trace *trace, const char *name)
{
    const bt_value *value = bt_trace_borrow_environment_entry_value_by_name_const(trace, name);

    return value && bt_value_is_string(value) ? bt_value_string_get(value) : "";
}

static int take_stream(struct reader *reader, const bt_stream *stream, struct cms_error *err)
{
    const bt_trace *trace = bt_stream_borrow_trace_const(stream);

    if (strcmp(environment_text(trace, "domain"), "ust") == 0)
        return cms_error_set(err, ENOENT, "this is not a kernel trace: " USER_SPACE);
    if (!bt_stream_class_borrow_default_clock_class_const(bt_stream_borrow_class_const(stream)))
        return cms_error_set(err, ENOENT, "this is no kernel trace: its events have no times");
    snprintf(reader->info->host, sizeof(reader->info->host), "%s", environment_text(trace, "hostname"));
    snprintf(reader->info->kernel, sizeof(reader->info->kernel), "%s",
             environment_text(trace, "kernel_release"));
    return 0;
}

static int take_packet(struct reader *reader, const bt_message *message, struct cms_error *err)
{
    const bt_stream *stream =
        bt_packet_borrow_stream_const(bt_message_packet_beginning_borrow_packet_const(message));
    uintptr_t address = (uintptr_t)stream;
    size_t known = reader->begun.count;

    if (string_table_add(&reader->begun, span_make(&address, sizeof(address))) < 0)
        return cms_error_set(err, ENOMEM, "out of memory");
    if (reader->begun.count > known &&
        bt_stream_class_packets_have_beginning_default_clock_snapshot(bt_stream_borrow_class_const(stream)))
        read_time(bt_message_packet_beginning_borrow_default_clock_snapshot_const(message),
                  &reader->info->complete_since);
    return 0;
}

static int take_message(const bt_message *message, void *reader, struct cms_error *err)
{
    switch (bt_message_get_type(message)) {
    case BT_MESSAGE_TYPE_EVENT:
        return take_event(reader, message, err);
    case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
    case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
        return take_loss(reader, message, err);
    case BT_MESSAGE_TYPE_PACKET_BEGINNING:
        return take_packet(reader, message, err);
    case BT_MESSAGE_TYPE_STREAM_BEGINNING:
        return take_stream(reader, bt_message_stream_beginning_borrow_stream_const(message), err);
    default:
        return 0;
    }
}

static void release(struct reader *reader)
{
    struct known_class *known = reader->classes;

    HASH_CLEAR(hh, reader->classes);
    while (known) {
        struct known_class *next = known->hh.next;
        free(known);
        known = next;
    }
    string_table_release(&reader->names);
    string_table_release(&reader->begun);
}

static int explain_absence(const char *path, struct cms_error *err)
{
    struct string_table others = { 0 };
    bool has_others = trace_folders_find(path, NULL, &others, NULL) == 0 && others.count;

    string_table_release(&others);
    return cms_error_set(err, ENOENT, "%s is not a kernel trace: %s", path,
                         has_others ? USER_SPACE : "there is no metadata file in or below it");
}

static int explain_choice(const char *path, struct cms_error *err)
{
    struct string_table branches = { 0 };

    if (trace_folders_branches(path, &branches, err) == 0)
        cms_error_set(err, ENOTUNIQ, "%s holds several traces; name one, such as %s", path,
                      branches.count ? string_table_get(&branches, 0).data : "its kernel folder");
    string_table_release(&branches);
    return -1;
}

int trace_read(const char *path, struct trace_info *info, trace_handler *handler, void *context,
               struct cms_error *err)
{
    struct reader reader = { .info = info, .handler = handler, .context = context };
    struct string_table folders = { 0 };
    int result = trace_folders_find(path, "ust", &folders, err);

    *info = (struct trace_info){ 0 };
    if (result == 0 && !folders.count)
        result = explain_absence(path, err);
    else if (result == 0 && trace_graph_run(&folders, take_message, &reader, err) < 0)
        result = errno == ENOTUNIQ ? explain_choice(path, err)
                                   : cms_error_set(err, errno, "%s: %s", path, err->text);
    int errnum = errno;
    release(&reader);
    string_table_release(&folders);
    errno = errnum;
    return result;
}
