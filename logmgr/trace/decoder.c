#include "logmgr/trace/decoder.h"

#include "common/span.h"

/* Of lttng-modules' rwbs field. */
enum {
    RWBS_WRITE = 1
};

/* Of prev_state. The bits from 0x100 up have meant "preempted" in one kernel or another, but so has none of
 * the low ones; TASK_DEAD has been 0x40 and 0x80, and is reported as 0x10 or 0x20 since Linux 4.14. */
enum {
    STATE_ASLEEP = 0xff,
    STATE_DEAD = 0x30
};

/* The first field is required. The fields' order is what decoder_decode() counts on. "a|b" is a or else b. */
static const struct layout {
    const char *names;
    enum trace_kind kind;
    const char *fields[DECODER_FIELDS];
} layouts[] = {
    { "sched_switch",
      TRACE_SWITCH,
      { "prev_tid|prev_pid", "next_tid|next_pid", "prev_comm", "next_comm", "prev_state" } },
    { "sched_waking", TRACE_WAKING, { "tid|pid", "comm", "target_cpu" } },
    { "sched_wakeup", TRACE_WAKEUP, { "tid|pid", "comm", "target_cpu" } },
    { "sched_wakeup_new", TRACE_WAKEUP_NEW, { "tid|pid", "comm", "target_cpu" } },
    { "sched_process_fork",
      TRACE_FORK,
      { "parent_tid", "child_tid", "child_pid", "parent_comm", "child_comm" } },
    { "sched_process_exec", TRACE_EXEC, { "tid|pid", "filename" } },
    { "sched_process_exit", TRACE_EXIT, { "tid|pid", "comm" } },
    { "sched_process_free", TRACE_FREE, { "tid|pid", "comm" } },
    { "lttng_statedump_process_state", TRACE_THREAD_STATE, { "tid", "name", NULL, "pid" } },
    { "exit_syscall", TRACE_SYSCALL_EXIT, { "ret" } },
    { "irq_handler_entry", TRACE_IRQ_ENTRY, { "irq", "name" } },
    { "irq_handler_exit", TRACE_IRQ_EXIT, { "irq" } },
    { "irq_softirq_raise|softirq_raise", TRACE_SOFTIRQ_RAISE, { "vec" } },
    { "irq_softirq_entry|softirq_entry", TRACE_SOFTIRQ_ENTRY, { "vec" } },
    { "irq_softirq_exit|softirq_exit", TRACE_SOFTIRQ_EXIT, { "vec" } },
    { "timer_start", TRACE_TIMER_START, { "timer" } },
    { "timer_hrtimer_expire_entry|hrtimer_expire_entry|timer_expire_entry",
      TRACE_TIMER_ENTRY,
      { "hrtimer|timer", "hrtimer" } },
    { "timer_hrtimer_expire_exit|hrtimer_expire_exit|timer_expire_exit",
      TRACE_TIMER_EXIT,
      { "hrtimer|timer", "hrtimer" } },
    { "block_rq_insert", TRACE_BLOCK_INSERT, { "dev", "sector", "nr_sector", "rwbs" } },
    { "block_rq_issue", TRACE_BLOCK_ISSUE, { "dev", "sector", "nr_sector", "rwbs" } },
    { "block_rq_complete", TRACE_BLOCK_COMPLETE, { "dev", "sector", "nr_sector", "rwbs", "error|errors" } },
    { "lttng_statedump_block_device", TRACE_BLOCK_DEVICE, { "dev", "diskname" } },
    { "inet_sock_local_out", TRACE_TCP_SEND, { "seq", "ack_seq", "flags", "sk" } },
    { "inet_sock_local_in", TRACE_TCP_RECEIVE, { "seq", "ack_seq", "flags", "sk" } },
    { "net_dev_queue", TRACE_TCP_SEND, { "network_header" } },
    { "net_if_receive_skb|netif_receive_skb", TRACE_TCP_RECEIVE, { "network_header" } },
};

static const struct {
    const char *prefix;
    enum trace_kind kind;
} syscall_prefixes[] = {
    { "syscall_entry_", TRACE_SYSCALL_ENTRY },
    { "syscall_exit_", TRACE_SYSCALL_EXIT },
    { "sys_", TRACE_SYSCALL_ENTRY },
};

static const char *const softirq_names[] = { "HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                             "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU" };

/* Takes the next of "a|b" off *choices. */
static bool next_choice(const char **choices, struct span *choice)
{
    if (!*choices || !**choices)
        return false;
    *choice = span_make(*choices, strcspn(*choices, "|"));
    *choices += choice->len + ((*choices)[choice->len] == '|');
    return true;
}

static int find_member(const bt_field_class *structure, const char *choices)
{
    struct span choice;

    while (structure && next_choice(&choices, &choice))
        for (uint64_t i = 0; i < bt_field_class_structure_get_member_count(structure); i++)
            if (span_is(choice, bt_field_class_structure_member_get_name(
                                    bt_field_class_structure_borrow_member_by_index_const(structure, i))))
                return (int)i;
    return -1;
}

static const struct layout *find_layout(const char *name)
{
    struct span choice;

    for (size_t i = 0; i < ARRAY_SIZE(layouts); i++)
        for (const char *names = layouts[i].names; next_choice(&names, &choice);)
            if (span_is(choice, name))
                return &layouts[i];
    return NULL;
}

static void init_syscall(struct decoder *decoder, const bt_field_class *payload)
{
    const char *name = decoder->name;

    if (span_starts_with(span_of(name), "compat_"))
        name += strlen("compat_");
    for (size_t i = 0; i < ARRAY_SIZE(syscall_prefixes); i++) {
        if (span_starts_with(span_of(name), syscall_prefixes[i].prefix)) {
            decoder->kind = syscall_prefixes[i].kind;
            decoder->syscall = name + strlen(syscall_prefixes[i].prefix);
            decoder->fields[0] = find_member(payload, "ret");
        }
    }
}

void decoder_init(struct decoder *decoder, const bt_event_class *class)
{
    const bt_stream_class *stream = bt_event_class_borrow_stream_class_const(class);
    const bt_field_class *payload = bt_event_class_borrow_payload_field_class_const(class);
    const char *name = bt_event_class_get_name(class);
    const struct layout *layout = name ? find_layout(name) : NULL;

    *decoder = (struct decoder){
        .name = name ? name : "",
        .syscall = "",
        .cpu = find_member(bt_stream_class_borrow_packet_context_field_class_const(stream), "cpu_id"),
        .tid = find_member(bt_stream_class_borrow_event_common_context_field_class_const(stream), "tid"),
    };
    for (int i = 0; i < DECODER_FIELDS; i++)
        decoder->fields[i] = layout ? find_member(payload, layout->fields[i]) : -1;
    if (!layout) {
        init_syscall(decoder, payload);
    } else if (decoder->fields[0] >= 0) {
        decoder->kind = layout->kind;
        decoder->has_headers = strcmp(layout->fields[0], "network_header") == 0;
    }
}

/* The library does not check a field's type, and the trace's metadata decides it. */
static bool is_a(const bt_field *field, bt_field_class_type type)
{
    return field && bt_field_class_type_is(bt_field_get_class_type(field), type);
}

static int64_t number_of(const bt_field *field)
{
    if (is_a(field, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
        return bt_field_integer_signed_get_value(field);
    return is_a(field, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER)
               ? (int64_t)bt_field_integer_unsigned_get_value(field)
               : 0;
}

static const char *text_of(const bt_field *field)
{
    return is_a(field, BT_FIELD_CLASS_TYPE_STRING) ? bt_field_string_get_value(field) : "";
}

static const bt_field *member_at(const bt_field *structure, int index)
{
    return index < 0 ? NULL
                     : bt_field_structure_borrow_member_field_by_index_const(structure, (uint64_t)index);
}

/* A member of the structure that a variant holds, or NULL. */
static const bt_field *chosen_member(const bt_field *variant, const char *name)
{
    if (!is_a(variant, BT_FIELD_CLASS_TYPE_VARIANT))
        return NULL;
    const bt_field *chosen = bt_field_variant_borrow_selected_option_field_const(variant);
    return is_a(chosen, BT_FIELD_CLASS_TYPE_STRUCTURE)
               ? bt_field_structure_borrow_member_field_by_name_const(chosen, name)
               : NULL;
}

static void decode_headers(const bt_field *network, struct trace_event *event)
{
    const bt_field *transport = chosen_member(network, "transport_header");
    const bt_field *ack_seq = chosen_member(transport, "ack_seq");

    if (!ack_seq) {
        event->kind = TRACE_OTHER;
        return;
    }
    event->tcp.seq = (uint32_t)number_of(chosen_member(transport, "seq"));
    event->tcp.ack_seq = (uint32_t)number_of(ack_seq);
    event->tcp.flags = (uint8_t)number_of(chosen_member(transport, "flags"));
    event->tcp.source_port = (uint16_t)number_of(chosen_member(transport, "source_port"));
    event->tcp.dest_port = (uint16_t)number_of(chosen_member(transport, "dest_port"));
}

static void decode_tcp(const bt_field *const field[], struct trace_event *event)
{
    event->tcp.seq = (uint32_t)number_of(field[0]);
    event->tcp.ack_seq = (uint32_t)number_of(field[1]);
    /* The header's 16 bits of offset and flags, as a little-endian host loads them. */
    event->tcp.flags = (uint8_t)(number_of(field[2]) >> 8);
    event->tcp.socket = (uint64_t)number_of(field[3]);
}

static void decode_switch(const bt_field *const field[], struct trace_event *event)
{
    int64_t state = number_of(field[4]);

    event->sched.prev_tid = (int32_t)number_of(field[0]);
    event->sched.next_tid = (int32_t)number_of(field[1]);
    event->sched.prev_comm = text_of(field[2]);
    event->sched.next_comm = text_of(field[3]);
    event->sched.prev_state = state;
    event->sched.preempted = !(state & STATE_ASLEEP);
    event->sched.dead = state & STATE_DEAD;
}

static void decode_block(const bt_field *const field[], struct trace_event *event)
{
    event->block.device = (uint32_t)number_of(field[0]);
    event->block.name = text_of(field[1]);
    event->block.sector = (uint64_t)number_of(field[1]);
    event->block.sectors = (uint32_t)number_of(field[2]);
    event->block.is_write = (number_of(field[3]) & RWBS_WRITE) || strchr(text_of(field[3]), 'W');
    event->block.failed = number_of(field[4]) != 0;
}

static void decode_payload(const struct decoder *decoder, const bt_field *const field[],
                           struct trace_event *event)
{
    switch (event->kind) {
    case TRACE_SWITCH:
        decode_switch(field, event);
        break;
    case TRACE_FORK:
        event->fork.parent_tid = (int32_t)number_of(field[0]);
        event->fork.child_tid = (int32_t)number_of(field[1]);
        event->fork.child_pid = (int32_t)number_of(field[2]);
        event->fork.parent_comm = text_of(field[3]);
        event->fork.child_comm = text_of(field[4]);
        break;
    case TRACE_SYSCALL_ENTRY:
    case TRACE_SYSCALL_EXIT:
        event->syscall.name = decoder->syscall;
        event->syscall.result = number_of(field[0]);
        break;
    case TRACE_IRQ_ENTRY:
    case TRACE_IRQ_EXIT:
        event->irq.number = (uint32_t)number_of(field[0]);
        event->irq.name = text_of(field[1]);
        break;
    case TRACE_SOFTIRQ_RAISE:
    case TRACE_SOFTIRQ_ENTRY:
    case TRACE_SOFTIRQ_EXIT:
        event->irq.number = (uint32_t)number_of(field[0]);
        event->irq.name =
            event->irq.number < ARRAY_SIZE(softirq_names) ? softirq_names[event->irq.number] : "";
        break;
    case TRACE_TIMER_START:
    case TRACE_TIMER_ENTRY:
    case TRACE_TIMER_EXIT:
        event->timer.address = (uint64_t)number_of(field[0]);
        event->timer.high_resolution = field[1] != NULL;
        break;
    case TRACE_BLOCK_INSERT:
    case TRACE_BLOCK_ISSUE:
    case TRACE_BLOCK_COMPLETE:
    case TRACE_BLOCK_DEVICE:
        decode_block(field, event);
        break;
    case TRACE_TCP_SEND:
    case TRACE_TCP_RECEIVE:
        if (decoder->has_headers)
            decode_headers(field[0], event);
        else
            decode_tcp(field, event);
        break;
    default:
        event->thread.tid = (int32_t)number_of(field[0]);
        event->thread.comm = text_of(field[1]);
        event->thread.target_cpu = (int32_t)number_of(field[2]);
        event->thread.pid = (int32_t)number_of(field[3]);
    }
}

void decoder_decode(const struct decoder *decoder, const bt_event *raw, struct trace_event *event)
{
    const bt_field *field[DECODER_FIELDS];

    event->kind = decoder->kind;
    event->name = decoder->name;
    if (decoder->cpu >= 0)
        event->cpu = (uint32_t)number_of(
            member_at(bt_packet_borrow_context_field_const(bt_event_borrow_packet_const(raw)), decoder->cpu));
    event->context_tid =
        decoder->tid < 0
            ? -1
            : (int32_t)number_of(member_at(bt_event_borrow_common_context_field_const(raw), decoder->tid));
    if (decoder->kind == TRACE_OTHER)
        return;
    const bt_field *payload = bt_event_borrow_payload_field_const(raw);
    for (int i = 0; i < DECODER_FIELDS; i++)
        field[i] = member_at(payload, decoder->fields[i]);
    decode_payload(decoder, field, event);
}
