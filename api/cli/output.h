/* output.h - standard output: buffered whole lines, colour and a pager on a terminal, and failed writes.
 * Once a write has failed, or the reader has gone, later lines are dropped. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "common/buffer.h"

#include <sys/types.h>

enum output_style {
    OUTPUT_DATA,  /* for programs: never coloured or paged */
    OUTPUT_TEXT,  /* for people */
    OUTPUT_PAGED, /* for people, and perhaps long */
};

/* As SGR parameters. */
#define COLOUR_NONE NULL
#define COLOUR_BOLD "1"
#define COLOUR_FAINT "2"
#define COLOUR_RED "31"
#define COLOUR_GREEN "32"
#define COLOUR_YELLOW "33"
#define COLOUR_CYAN "36"

/* As the fd of an output that was not opened: its lines only gather in text. */
enum {
    OUTPUT_KEEP = -1
};

struct output {
    struct buffer text; /* append a line here, then call output_end_line() */
    bool terminal, coloured;
    int fd;

    /* The rest is private. */
    bool wants_pager;
    int errnum;
    pid_t pager;
};

void output_open(struct output *output, enum output_style style);
/* Writes the rest and waits for the pager. Returns -1 after saying why a write failed; a reader that left
 * is no failure. */
int output_close(struct output *output);

/* Appends any bytes so that they stay text on a terminal. */
void output_add(struct output *output, const char *colour, struct span bytes);
void output_end_line(struct output *output);
/* Returns whether everything so far was written. */
bool output_flush(struct output *output);

static inline bool output_is_open(const struct output *output)
{
    return output->errnum == 0;
}

enum {
    OUTPUT_CHECK_MS = 250
};

/* Notices a reader that left, without writing. A command that may be idle for long calls it that often. */
void output_check_reader(struct output *output);

#endif
