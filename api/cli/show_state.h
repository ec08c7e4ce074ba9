/* show_state.h - how states, hosts and stretches of time look, in the commands about nodes and jobs. */
#ifndef CLI_SHOW_STATE_H
#define CLI_SHOW_STATE_H

#include "cli/table.h"

#include <cms/stream.h>

/* Of a node's or a job's state, which may be NULL. */
const char *show_state_colour(const char *state);
/* A cell with the state that the row has under this key. */
void show_state_cell(struct table *table, struct cms_row *row, const char *key);

/* "1 node", "3,412 nodes". */
void show_add_amount(struct buffer *out, int64_t count, const char *noun);
/* In whole seconds, and never below 0. */
void show_add_duration(struct buffer *out, int64_t duration);
/* "2026-12-24 08:26:24 (3h 5m ago)" */
void show_add_time_and_age(struct buffer *out, int64_t time);
/* Who set a state: "root", "scheduler" or "slurm (scheduler)". */
void show_add_author(struct buffer *out, struct cms_row *row);
/* As Slurm writes it: "4127", "4127_3" or "4127.batch". */
void show_add_job_id(struct buffer *out, struct cms_row *job);
/* Printable, and ending in "..." if it had to be cut. */
void show_add_cut(struct buffer *out, struct span text, size_t max_len);

/* For a page of "label  value" lines: begins one. */
void show_label(struct output *output, const char *label);
/* These add the row's value after a prefix, if it has one, and return whether it has. */
bool show_add_value(struct buffer *out, const char *prefix, struct cms_row *row, const char *key);
bool show_value(struct output *output, const char *prefix, struct cms_row *row, const char *key);
/* A whole line with the row's value, if it has one. */
void show_labelled(struct output *output, const char *label, struct cms_row *row, const char *key);

#endif
