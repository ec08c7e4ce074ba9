/* show.h - how records and patterns look. */
#ifndef CLI_SHOW_H
#define CLI_SHOW_H

#include "cli/output.h"

#include <cms/stream.h>

enum record_form {
    FORM_TEXT,
    FORM_JSON,
    FORM_RAW
};

/* Takes --json or --raw; both together end the process. */
void show_choose_form(enum record_form *form, enum record_form chosen);

/* One line. As raw bytes, a line for each time that the message came. */
void show_record(struct output *output, enum record_form form, struct cms_row *record);

/* 2026-12-24 08:26:24 in local time. */
void show_add_time(struct buffer *out, int64_t time);
/* A folded node set; on a terminal, only the start of a long one. */
void show_nodes(struct output *output, struct span nodes);
/* The start of a pattern's line: "41,230x nid[00001-00812] ". */
void show_tally(struct output *output, uint64_t count, struct span nodes);

#endif
