#include "logmgr/trace/graph.h"

#include "common/text.h"
#include "logmgr/trace/folders.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

struct run {
    trace_message_handler *handler;
    void *context;
    struct cms_error *err;
    int verdict; /* the handler's last */
    int handler_errno;
};

#define BAD_METADATA "the trace is damaged: its metadata file is cut short, or is not CTF 1.8"

/* The library's causes are written for its developers. The first row that any of them matches is told. */
static const struct {
    const char *cause, *meaning;
} meanings[] = {
    { "Permission denied", "its files may not be read" },
    { "Too many open files", "it has more streams than this process may open files (ulimit -n)" },
    { "UUID", "the trace is damaged: it holds files of several traces" },
    { "timestamp is less than", "the trace is damaged: its time goes backwards, as when packets overlap" },
    { "not monotonic", "the trace is damaged: its time goes backwards, as when packets overlap" },
    { "metadata", BAD_METADATA },
    { "exactly one stream class", BAD_METADATA },
    { "index", "the trace is cut short or damaged: a stream file ends inside a packet, or is not CTF" },
    { "stream file", "the trace is cut short or damaged: a stream file ends inside a packet, or is not CTF" },
    { "Cannot create trace", BAD_METADATA },
};

static const char *find_cause(const bt_error *error, const char *words)
{
    for (uint64_t i = 0; error && i < bt_error_get_cause_count(error); i++) {
        const char *cause = bt_error_cause_get_message(bt_error_borrow_cause_by_index(error, i));
        if (strstr(cause, words))
            return cause;
    }
    return NULL;
}

static int explain(const char *otherwise, struct cms_error *err)
{
    const bt_error *error = bt_current_thread_take_error();
    const char *meaning = NULL;

    if (find_cause(error, "Multiple traces given")) {
        bt_error_release(error);
        return cms_error_set(err, ENOTUNIQ, "it holds several traces");
    }
    for (size_t i = 0; !meaning && i < ARRAY_SIZE(meanings); i++)
        if (find_cause(error, meanings[i].cause))
            meaning = meanings[i].meaning;
    const char *cause = find_cause(error, "");
    cms_error_set(err, EBADMSG, "%s", meaning ? meaning : otherwise);
    /* What follows a colon is the library's inner state, and a cause with a quoted path says nothing new. */
    if (cause && cause[strcspn(cause, ":`")] != '`')
        cms_error_set(err, EBADMSG, "%s (libbabeltrace2: %.*s)", err->text, (int)strcspn(cause, ":"), cause);
    if (error)
        bt_error_release(error);
    errno = EBADMSG;
    return -1;
}

static bt_graph_simple_sink_component_consume_func_status consume(bt_message_iterator *iterator, void *data)
{
    struct run *run = data;
    bt_message_array_const messages;
    uint64_t count;

    switch (bt_message_iterator_next(iterator, &messages, &count)) {
    case BT_MESSAGE_ITERATOR_NEXT_STATUS_OK:
        break;
    case BT_MESSAGE_ITERATOR_NEXT_STATUS_END:
        return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END;
    default:
        return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_ERROR;
    }
    for (uint64_t i = 0; i < count; i++) {
        if (run->verdict == 0 && (run->verdict = run->handler(messages[i], run->context, run->err)) < 0)
            run->handler_errno = errno;
        bt_message_put_ref(messages[i]);
    }
    return run->verdict ? BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END
                        : BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_OK;
}

/* Only the system's plug-ins: the agent runs us as root, whatever the environment names. */
static const bt_plugin *find_plugin(const char *name)
{
    const bt_plugin *plugin = NULL;

    bt_plugin_find(name, BT_FALSE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &plugin);
    return plugin;
}

static const bt_component_source *add_source(bt_graph *graph, const bt_plugin *ctf,
                                             const struct string_table *folders)
{
    const bt_component_source *source = NULL;
    bt_value *parameters = bt_value_map_create(), *inputs;
    bool ok = parameters && !bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs);

    for (size_t i = 0; ok && i < folders->count; i++)
        ok = !bt_value_array_append_string_element(inputs, string_table_get(folders, i).data);
    if (ok)
        bt_graph_add_source_component(graph, bt_plugin_borrow_source_component_class_by_name_const(ctf, "fs"),
                                      "source", parameters, BT_LOGGING_LEVEL_NONE, &source);
    bt_value_put_ref(parameters);
    return source;
}

static bool connect_sink(bt_graph *graph, const bt_component_source *source, const bt_plugin *utils,
                         struct run *run)
{
    const bt_component_filter *muxer;
    const bt_component_sink *sink;

    if (bt_graph_add_filter_component(graph,
                                      bt_plugin_borrow_filter_component_class_by_name_const(utils, "muxer"),
                                      "muxer", NULL, BT_LOGGING_LEVEL_NONE, &muxer) ||
        bt_graph_add_simple_sink_component(graph, "sink", NULL, consume, NULL, run, &sink))
        return false;
    /* The muxer grows a new port whenever one is taken. */
    for (uint64_t i = 0; i < bt_component_source_get_output_port_count(source); i++)
        if (bt_graph_connect_ports(graph, bt_component_source_borrow_output_port_by_index_const(source, i),
                                   bt_component_filter_borrow_input_port_by_index_const(muxer, i), NULL))
            return false;
    return !bt_graph_connect_ports(graph, bt_component_filter_borrow_output_port_by_index_const(muxer, 0),
                                   bt_component_sink_borrow_input_port_by_index_const(sink, 0), NULL);
}

static char last_words[512];

static void end_with_last_words(int signal_number)
{
    (void)signal_number;
    (void)!write(STDERR_FILENO, last_words, strlen(last_words));
    _exit(2);
}

/* The library aborts on some impossible packet headers. Returns the earlier handler. */
static sighandler_t catch_aborts(const char *folder)
{
    struct buffer name = { 0 };

    text_add_printable(&name, span_of(folder));
    snprintf(last_words, sizeof(last_words),
             "cms trace: %.400s: the trace is damaged: libbabeltrace2 gave up on it\n", buffer_text(&name));
    buffer_release(&name);
    return signal(SIGABRT, end_with_last_words);
}

int trace_graph_run(const struct string_table *folders, trace_message_handler *handler, void *context,
                    struct cms_error *err)
{
    static const bt_plugin *ctf, *utils; /* loaded once, and kept */
    struct run run = { .handler = handler, .context = context, .err = err };
    int result = 0;

    for (size_t i = 0; i < folders->count; i++)
        if (trace_folder_check_sizes(string_table_get(folders, i).data, err) < 0)
            return -1;
    bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
    if ((!ctf && !(ctf = find_plugin("ctf"))) || (!utils && !(utils = find_plugin("utils"))))
        return cms_error_set(err, ENOSYS, "libbabeltrace2's plug-ins ctf and utils are not installed");
    sighandler_t on_abort = catch_aborts(string_table_get(folders, 0).data);
    bt_graph *graph = bt_graph_create(0);
    const bt_component_source *source = graph ? add_source(graph, ctf, folders) : NULL;
    if (!source || !connect_sink(graph, source, utils, &run))
        result = explain("the trace cannot be opened", err);
    else if (bt_graph_run(graph) != BT_GRAPH_RUN_STATUS_OK)
        result = explain("the trace is damaged: an event cannot be decoded", err);
    int errnum = run.verdict < 0 ? run.handler_errno : errno;
    bt_graph_put_ref(graph);
    signal(SIGABRT, on_abort);
    errno = errnum;
    return run.verdict < 0 ? -1 : result;
}
