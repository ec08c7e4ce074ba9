/* report.h - the summary of a whole trace, for people or as one JSON object. No memory fails the output. */
#ifndef TRACE_SUMMARY_REPORT_H
#define TRACE_SUMMARY_REPORT_H

#include "cli/output.h"
#include "logmgr/trace/reader.h"
#include "logmgr/trace/summary/summary.h"

/* limit is the most rows of each table. */
void report_text(const struct summary *summary, const struct trace_info *info, size_t limit,
                 struct output *output);
void report_json(const struct summary *summary, const struct trace_info *info, size_t limit,
                 struct output *output);

#endif
