/* alps.c - Cray ALPS: applications from aprun and apsys, reservations and claims from apsched. */
#include "common/take.h"
#include "logmgr/recognise/daemons.h"
#include "logmgr/recognise/shape.h"
#include "server/memory.h"

enum {
    NID_DIGITS_MAX = 6
};

static const struct {
    const char *shape, *type;
    bool is_claim; /* only then is the apid an application's */
} apsched_wordings[] = {
    { "Confirmed apid {apid} resId {reservation}", "reservation.start", false },
    { "Bound apid {apid} resId {reservation}", "reservation.start", false },
    { "Placed apid {apid} resId {reservation}", "reservation.claim", true },
    { "Released apid {apid} resId {reservation} {*}claim", "reservation.release", true },
    { "Released apid {apid} {*}claim", "reservation.release", true },
    { "Canceled apid {apid} resId {reservation}", "reservation.end", false },
    { "placeApp message:{} 'No entry for resId {reservation}'", "reservation.end", false },
};

/* 3-5,12 is nid[00003-00005,00012]. It is never expanded, so a long range costs nothing. */
static void add_nids(struct finding *finding, struct span list)
{
    struct buffer nodes = { 0 };
    bool several = !span_consists_of(list, ascii_is_digit), in_range = false;
    int nid;

    buffer_add_text(&nodes, several ? "nid[" : "nid");
    while (take_number(&list, 1, NID_DIGITS_MAX, &nid)) {
        buffer_printf(&nodes, "%05d", nid);
        if (!list.len) {
            buffer_add_text(&nodes, several ? "]" : "");
            memory_require_buffer(&nodes);
            finding_add(finding, "nodes", buffer_span(&nodes));
        }
        in_range = !in_range && take_char(&list, '-');
        if (!in_range && !take_char(&list, ','))
            break;
        buffer_add_char(&nodes, in_range ? '-' : ',');
    }
    buffer_release(&nodes);
}

/* The user writes the command before the list and the folder after it, so one of two lists is forged. */
static void add_start(struct finding *finding, struct span rest)
{
    struct shape_values found;
    struct span before, after;

    finding_add_text(finding, "state", "RUNNING");
    finding_add_time(finding, "start", finding->record->time);
    if (shape_find(rest, " num_nodes={}, node_list={list}", &found, &before, &after) != 1)
        return;
    struct span list = shape_value(&found, "list");
    list.len -= list.len && list.data[list.len - 1] == ',';
    add_nids(finding, list);
}

/* 0:9:0 */
static struct span first_signal(struct span list)
{
    struct span signal;

    do
        signal = take_while(&list, ascii_is_digit);
    while (span_is(signal, "0") && take_char(&list, ':'));
    return span_is(signal, "0") ? span_of(NULL) : signal;
}

static void add_end(struct finding *finding, struct span rest)
{
    struct shape_values found;

    finding_add_time(finding, "end", finding->record->time);
    if (!shape_take(&rest, ", exit_code={code},", &found) && !shape_take(&rest, ", exit_code={code}", &found))
        return;
    struct span code = shape_value(&found, "code");
    shape_take(&rest, "{*}exitsignal_array={signals}", &found);
    struct span signal = first_signal(shape_value(&found, "signals"));
    finding_add_text(finding, "state", span_is(code, "0") && !signal.len ? "COMPLETED" : "FAILED");
    finding_add(finding, "exit_code", code);
    finding_add(finding, "signal", signal);
}

bool recognise_aprun(struct finding *finding)
{
    struct span rest = finding->record->message;
    struct shape_values found;

    if (!shape_take(&rest, "apid={apid}, {what}, user={uid}, batch_id=", &found))
        return false;
    struct span apid = shape_value(&found, "apid"), batch_id = take_until(&rest, ',');
    bool starts = span_is(shape_value(&found, "what"), "Starting");
    if (!span_consists_of(apid, ascii_is_digit) ||
        (!starts && !span_is(shape_value(&found, "what"), "Finishing")))
        return false;
    finding->record->job = apid;
    finding_begin(finding, starts ? "job.start" : "job.end", "alps");
    finding_add(finding, "apid", apid);
    if (!span_is(batch_id, "unknown"))
        finding_add(finding, "batch_id", batch_id);
    finding_add(finding, "user", shape_value(&found, "uid"));
    finding_add(finding, "uid", shape_value(&found, "uid"));
    finding_add(finding, "exec_host", finding->record->host);
    (starts ? add_start : add_end)(finding, rest);
    return true;
}

/* The user's command stands in quotes between the uid and the nids. */
static void add_apsched_details(struct finding *finding, struct span rest)
{
    struct span head = rest, before, after;
    struct shape_values found;

    if (shape_find(rest, " cmd0 ", &found, &before, &after))
        head = before;
    if (shape_find(head, " batchId '{id}'", &found, &before, &after))
        finding_add(finding, "batch_id", found.values[0]);
    if (shape_find(head, " uid {uid}", &found, &before, &after))
        finding_add(finding, "uid", found.values[0]);
    struct span nids = { 0 };
    while (shape_take(&rest, "{*} nids: {nids}", &found))
        nids = found.values[0];
    add_nids(finding, nids);
}

bool recognise_apsched(struct finding *finding)
{
    struct span rest = finding->record->message;
    struct shape_values found;

    for (size_t i = 0; i < ARRAY_SIZE(apsched_wordings); i++) {
        if (!shape_take(&rest, apsched_wordings[i].shape, &found))
            continue;
        finding_begin(finding, apsched_wordings[i].type, "alps");
        finding_add(finding, "reservation", shape_value(&found, "reservation"));
        if (apsched_wordings[i].is_claim) {
            finding->record->job = shape_value(&found, "apid");
            finding_add(finding, "apid", finding->record->job);
        }
        add_apsched_details(finding, rest);
        return true;
    }
    return false;
}
