#include "logmgr/join/node_states.h"

#include "common/node_state.h"
#include "server/memory.h"

static void add_name(const struct span *columns, void *names)
{
    memory_require(nodeset_add_name(names, columns[0]) < 0 ? NULL : names);
}

int node_states_select(struct database_connection *connection, struct span states, struct nodeset *names,
                       struct cms_error *err)
{
    for (bool more = true; more;) {
        const char *comma = memchr(states.data, ',', states.len);
        struct span word = span_make(states.data, comma ? (size_t)(comma - states.data) : states.len);
        int state = node_state_parse(word, err);
        if (state < 0 ||
            database_query(connection, "SELECT name FROM node WHERE state = ?",
                           DB_VALUES(DB_TEXT(span_of(node_state_name(state)))), add_name, names, err) < 0)
            return -1;
        more = comma != NULL;
        states = span_after(states, word.len + more);
    }
    return 0;
}
