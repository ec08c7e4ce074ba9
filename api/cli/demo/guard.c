#include "cli/demo/guard.h"

#include "cli/demo/machine.h"
#include "common/nodeset.h"

#include <errno.h>

typedef struct cms_stream *asker(struct cms *cms, const struct cms_query *query, struct cms_error *err);

static int find_stranger(const char *hosts, const char *known, struct cms_error *err)
{
    struct nodeset *strangers = nodeset_create();
    struct buffer difference = { 0 };

    buffer_printf(&difference, "%s%s", hosts, known);
    int result = strangers && !difference.failed ? nodeset_add(strangers, buffer_text(&difference), err)
                                                 : cms_error_set(err, ENOMEM, "out of memory");
    if (result == 0 && nodeset_count(strangers)) {
        cms_error_set(err, EEXIST, "the stack now holds real data, of %s", nodeset_name(strangers, 0).data);
        result = 1;
    }
    nodeset_destroy(strangers);
    buffer_release(&difference);
    return result;
}

/* params holds keys and values in turn, and ends at the first NULL of either. */
static int check(struct cms *cms, asker *ask, const char *const *params, const char *known,
                 struct cms_error *err)
{
    struct cms_query *query = cms_query_create(err);
    int result = query ? cms_query_add(query, "nodeset", "1", err) : -1;

    for (; result == 0 && params[0] && params[1]; params += 2)
        result = cms_query_add(query, params[0], params[1], err);
    struct cms_stream *stream = result == 0 ? ask(cms, query, err) : NULL;
    int event = CMS_FAILED;
    while (stream && result == 0 && (event = cms_stream_next(stream, -1, err)) > CMS_END) {
        const char *hosts = event == CMS_ROW ? cms_row_text(cms_stream_row(stream), "nodes") : NULL;
        if (hosts && *hosts)
            result = find_stranger(hosts, known, err);
    }
    cms_stream_close(stream);
    cms_query_destroy(query);
    return event == CMS_FAILED ? -1 : result;
}

int guard_find_real_data(struct cms *cms, const struct plan *plan, const char *since, struct cms_error *err)
{
    /* The simulation's records are all trusted, so the others are real whatever host they name. */
    const char *const untrusted[] = { "trusted",  "0", "source", "syslog", "source", "console",
                                      "received", "1", "since",  since,    NULL };
    const char *const *lines = untrusted + 2, *const everything[] = { NULL, NULL };
    struct buffer known = { 0 };

    buffer_printf(&known, "!%s!" MACHINE_SCHEDULER "!" MACHINE_FILE_SERVER,
                  machine_names((struct node_range){ 0, (int)plan->nodes }).text);
    int result = check(cms, cms_nodes, everything, buffer_text(&known), err);
    if (result == 0)
        result = check(cms, cms_search, lines, buffer_text(&known), err);
    if (result == 0)
        result = check(cms, cms_search, untrusted, "", err);
    buffer_release(&known);
    return result;
}
