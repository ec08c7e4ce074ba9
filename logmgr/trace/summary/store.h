/* store.h - adds the records of a trace to the log, as history. */
#ifndef TRACE_SUMMARY_STORE_H
#define TRACE_SUMMARY_STORE_H

#include "logmgr/trace/summary/records.h"

#include <cms/cms.h>

/* Reads records->out back, and stores those that the log lacks: *known are there already. */
int store_records(struct cms *cms, const struct records *records, uint64_t *known, struct cms_error *err);

#endif
