/* session.h - a command's use of libcms: opening it, and reading a stream that Ctrl-C can stop. */
#ifndef CLI_SESSION_H
#define CLI_SESSION_H

#include "cli/command.h"
#include "cli/output.h"

#include <cms/cms.h>

/* The --timeout that was just parsed. */
void session_take_timeout(void);

/* --json and --timeout, for a command that gets one answer. Its own codes start at OPTION_AFTER_SESSION. */
extern const struct option session_options[];

enum {
    OPTION_AFTER_SESSION = OPTION_FIRST + 2
};

/* Returns whether the option that was just parsed is one of those, and takes it if so. */
bool session_take_option(int code, bool *json);
/* For a command with nothing else: reads all its arguments, and returns whether --json is among them. A
 * mistake ends the process. */
bool session_read_options(int argc, char **argv, const char *help);

/* NULL after saying why. */
struct cms *session_open(void);

/* From now on SIGINT, SIGTERM and SIGHUP cancel the stream, if it is not NULL, and interrupt a blocked
 * write. The command then cleans up and returns, and main() calls session_finish(). */
void session_catch_stops(struct cms_stream *stream);
bool session_is_stopped(void);
/* Shows a stream's warning. */
void session_warn(const char *warning);
/* Last in main(): dies of a caught signal, as a shell expects, or flushes stdout and returns the status.
 * After a warning that something was away, EXIT_NOTHING becomes EXIT_TROUBLE. */
int session_finish(int status);

struct row_handler {
    void (*row)(struct cms_row *row, struct output *output, void *context);
    void (*end)(struct output *output, void *context); /* may be NULL; also called for a partial answer */
    void *context;
    bool is_endless; /* the answer never ends, so an idle one looks whether its reader has left */
};

/* Shows a whole answer, and closes the stream and the output. A NULL stream is reported with err.
 * Returns EXIT_DONE if there was a row, EXIT_NOTHING if not, or EXIT_TROUBLE after saying why. */
int session_show(struct cms_stream *stream, struct cms_error *err, struct output *output,
                 const struct row_handler *handler);

/* A row handler that passes the JSON line on. */
void session_show_json(struct cms_row *row, struct output *output, void *context);

#endif
