#include "logmgr/input/input.h"

#include "common/clock.h"
#include "logmgr/parse/syslog.h"
#include "server/json_clean.h"
#include "server/memory.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define RETRY_INTERVAL (20 * USEC_PER_MSEC)
#define DROPS_STAY_NEWS (60 * USEC_PER_SEC)

static const struct transport *const transports[INPUT_TYPES] = {
    [INPUT_UDP] = &datagram_transport, [INPUT_TCP] = &stream_transport,    [INPUT_TLS] = &stream_transport,
    [INPUT_RELP] = &relp_transport,    [INPUT_UNIX] = &datagram_transport, [INPUT_FILE] = &file_transport,
};

static const struct transport *transport_of(const struct input *input)
{
    return transports[input->settings->type];
}

static void destroy(struct input *input)
{
    if (input->state)
        transport_of(input)->close(input);
    if (input->stop_fd >= 0)
        close(input->stop_fd);
    intake_release(&input->intake);
    free(input->name);
    free(input);
}

static void *run(void *argument)
{
    struct input *input = argument;
    char name[16];

    snprintf(name, sizeof(name), "input-%s", input->settings->type_name);
    pthread_setname_np(pthread_self(), name);
    transport_of(input)->run(input);
    return NULL;
}

static int open_and_run(struct input *input, struct cms_error *err)
{
    input->stop_fd = eventfd(0, EFD_CLOEXEC);
    if (input->stop_fd < 0)
        return cms_error_set(err, errno, "%s", strerror(errno));
    if (transport_of(input)->open(input, err) < 0)
        return -1;
    int failure = pthread_create(&input->thread, NULL, run, input);
    return failure ? cms_error_set(err, failure, "cannot start a thread: %s", strerror(failure)) : 0;
}

struct input *input_start(const struct input_settings *settings, struct journal *journal,
                          struct cms_error *err)
{
    struct input *input = memory_alloc(1, sizeof(*input));
    struct buffer name = { 0 };
    struct cms_error cause;

    buffer_printf(&name, "%s input %s", settings->type_name, settings->place);
    input->outage.subject = input->crowding.subject = input->name = memory_copy_text(buffer_text(&name));
    buffer_release(&name);
    input->settings = settings;
    input->journal = journal;
    if (open_and_run(input, &cause) == 0)
        return input;
    cms_error_set(err, errno, "%s input: %s", settings->type_name, cause.text);
    destroy(input);
    return NULL;
}

void input_ask_to_stop(struct input *input)
{
    if (input && !atomic_exchange(&input->stopping, true))
        eventfd_write(input->stop_fd, 1);
}

void input_stop(struct input *input)
{
    if (!input)
        return;
    input_ask_to_stop(input);
    if (!transport_of(input)->interrupt) {
        pthread_join(input->thread, NULL);
    } else {
        while (pthread_tryjoin_np(input->thread, NULL) == EBUSY) {
            transport_of(input)->interrupt(input);
            usleep(USEC_PER_MSEC);
        }
    }
    destroy(input);
}

void input_renew_tls(struct input *input, SSL_CTX *context)
{
    if (context && transport_of(input)->renew_tls)
        transport_of(input)->renew_tls(input, context);
}

json_t *input_status(struct input *input, json_t *problems)
{
    const struct input_settings *settings = input->settings;
    json_t *status = json_pack("{ss so sI sI}", "type", settings->type_name, "address",
                               json_clean_string(span_of(settings->place)), "received",
                               (json_int_t)input->received, "dropped", (json_int_t)input->dropped);
    struct cms_error cause;

    if (transport_of(input)->open_count_name)
        json_object_set_new(status, transport_of(input)->open_count_name, json_integer(input->open_count));
    if (settings->tls_context || settings->type == INPUT_RELP)
        json_object_set_new(status, "refused", json_integer(input->refused));
    if (outage_get(&input->outage, &cause) || outage_get(&input->crowding, &cause))
        report_add_problem(problems, input->name, cause.text);
    if (input->last_drop && clock_steady() - input->last_drop < DROPS_STAY_NEWS)
        report_add_problem(problems, input->name, "messages were dropped in the last minute");
    return status;
}

struct sender input_name_sender(const struct input *input, const char *address, char *origin, size_t size)
{
    size_t prefix = strlen(input->settings->type_name) + 1;

    snprintf(origin, size, "%s:%s", input->settings->type_name, address);
    return (struct sender){ .origin = span_of(origin), .host = span_of(origin + prefix) };
}

void input_add_syslog(struct input *input, const struct sender *sender, struct frame frame, int64_t now)
{
    const struct input_settings *settings = input->settings;
    struct syslog_context context = { now, settings->zone, .local = settings->type == INPUT_UNIX };
    struct intake *intake = &input->intake;
    struct record record = RECORD_INIT;

    intake->zone = settings->zone;
    record.received = now;
    record.trusted = settings->trusted;
    record.origin = sender->origin;
    record.host = sender->host;
    if (syslog_parse(frame.text, &context, &record, &intake->scratch) == SYSLOG_NO_HEADER)
        intake->tally[INTAKE_UNPARSED]++;
    if (frame.cut)
        intake_flag_cut(intake, &record);
    intake_add(intake, &record);
}

bool input_commit(struct input *input, const struct journal_mark *mark)
{
    uint32_t count = input->intake.batch.count;

    /* The journal reports its own faults. */
    if ((count || mark) && intake_commit(&input->intake, input->journal, mark, NULL, NULL) < 0)
        return false;
    input->received += count;
    return true;
}

bool input_commit_patiently(struct input *input)
{
    while (!input_commit(input, NULL))
        if (!input_sleep(input, RETRY_INTERVAL))
            return false;
    return true;
}

void input_count_drops(struct input *input, uint64_t count)
{
    input->dropped += (int64_t)count;
    input->last_drop = clock_steady();
    intake_count(INTAKE_DROPPED, count);
}

void input_drop_batch(struct input *input)
{
    report_limited("%s: dropping messages that the journal cannot take", input->name);
    input_count_drops(input, input->intake.batch.count);
    intake_discard(&input->intake);
}

bool input_sleep(struct input *input, int64_t duration)
{
    poll(&(struct pollfd){ .fd = input->stop_fd, .events = POLLIN }, 1, (int)(duration / USEC_PER_MSEC));
    return !input->stopping;
}
