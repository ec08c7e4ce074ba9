/* metrics.h - a daemon's status in Prometheus's text format, as doc/monitoring.md describes it. */
#ifndef SERVER_METRICS_H
#define SERVER_METRICS_H

#include "common/buffer.h"

#include <jansson.h>

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

void metrics_add(struct buffer *out, json_t *status);

#endif
