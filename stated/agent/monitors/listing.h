/* listing.h - a sample as cms-agent --once prints it. */
#ifndef AGENT_MONITORS_LISTING_H
#define AGENT_MONITORS_LISTING_H

#include "stated/agent/monitors/sample.h"

void sample_list(struct sample *sample, bool as_json, struct buffer *out);

#endif
