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
/* The host that a row has under this key, with its c-name if it has one: nid00017/c0-0c0s4n1. */
void show_add_host(struct buffer *out, struct cms_row *row, const char *key);
/* A folded node set, or "-". Of a long one only the start, and if asked its size:
 * nid[00001-00004,00006,...] (3,412 nodes) */
void show_add_short_nodes(struct buffer *out, struct span nodes, bool with_count);
/* The start of a pattern's line: "41,230x nid[00001-00812] ". */
void show_tally(struct output *output, uint64_t count, struct span nodes);

#endif
