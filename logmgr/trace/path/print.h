/* print.h - a path for people, for scripts and for Perfetto. */
#ifndef TRACE_PATH_PRINT_H
#define TRACE_PATH_PRINT_H

#include "cli/output.h"
#include "logmgr/trace/path/ranking.h"

#include <stdio.h>

/* The ranked table, with at most rows rows; 0 for all. */
void path_print_ranking(struct output *output, const struct path *path, enum path_grouping grouping,
                        size_t rows);
void path_print_segments(struct output *output, const struct path *path);
/* One object on one line. */
void path_print_json(struct output *output, const struct path *path, enum path_grouping grouping);
/* In the Trace Event Format. The caller checks the file for errors. */
void path_print_trace_events(FILE *file, const struct path *path);

#endif
