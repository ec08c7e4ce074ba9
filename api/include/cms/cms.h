/* cms.h - libcms: a cluster's logs, nodes and jobs. Link with "pkg-config --libs cms".
 *
 * Errors: a call that fails returns -1 or NULL, sets errno and writes the cause to err, which may be NULL.
 * The library never prints, exits or raises SIGPIPE. Its descriptors close on exec.
 *
 * Ownership: calls copy what they keep. Whatever is created or opened is destroyed or closed by the
 * caller, before the handle that it came from. Those calls accept NULL and keep errno.
 *
 * Threads: any number of threads may share a struct cms, except in cms_set_timeout() and cms_close().
 * Every other object belongs to one thread at a time. The first record logged starts one thread of the
 * library's own, which blocks all signals.
 *
 * Fork: a child may go on using a struct cms. It starts with an empty buffer, so what the parent logged is
 * sent once, by the parent. Streams, imports and changes stay the parent's: a child may only close them. */
#ifndef CMS_CMS_H
#define CMS_CMS_H

#include <cms/change.h>
#include <cms/error.h>
#include <cms/import.h>
#include <cms/log.h>
#include <cms/query.h>
#include <cms/state.h>
#include <cms/stream.h>
#include <cms/token.h>
#include <cms/trigger.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Reads the configuration, and connects to nothing yet. With a NULL path it uses $CMS_CONFIG, else the
 * system's file, else that of the user's private stack. */
struct cms *cms_open(const char *config_path, struct cms_error *err);

/* Sends what is still buffered, as cms_flush() does, unless waiting for just those records has already timed
 * out. Only cms_flush() tells whether they arrived. */
void cms_close(struct cms *cms);

/* How long a call waits for a daemon that does not answer, instead of the configured client.timeout.
 * A negative value is the longest, 24 days. */
void cms_set_timeout(struct cms *cms, int timeout_ms);

/* A row for each daemon, as GET /v1/status answers, with "address" and "reachable" added. The row of one
 * that gives no status has "ok" false and the cause in "problems". */
struct cms_stream *cms_status(struct cms *cms, struct cms_error *err);

/* Merges all stored blocks. One row comes when that is done: "blocks_before", "blocks_after",
 * "bytes_before" and "bytes_after". */
struct cms_stream *cms_compact(struct cms *cms, struct cms_error *err);

/* The version of the library that is loaded, such as "0.1.0". */
const char *cms_version(void);

#ifdef __cplusplus
}
#endif
#endif
