/* node.h - the subcommands of cms node, which are called as those of command.h are. */
#ifndef CLI_NODE_H
#define CLI_NODE_H

#include "common/buffer.h"

#include <cms/cms.h>

int command_node_show(int argc, char **argv);
int command_node_history(int argc, char **argv);
int command_node_watch(int argc, char **argv);
int command_node_set(int argc, char **argv);
int command_node_clear(int argc, char **argv);
int command_node_note(int argc, char **argv);
int command_node_run(int argc, char **argv);
int command_node_ping(int argc, char **argv);
int command_node_import(int argc, char **argv);

/* The two steps of an import, for cms up too. Each returns an exit status, having said what came of it.
 * A path of "-" is standard input. */
int node_import_read(const char *path, struct buffer *text);
int node_import_send(struct cms *cms, const char *path, struct span text);

/* Shows the answer to a task, with like results folded, as session_show() does. A node's failure is trouble.
 */
int node_show_results(struct cms_stream *stream, bool json, struct cms_error *err);

#endif
