/* log.h - adding records. cms.h has the rules for errors, ownership, threads and fork. */
#ifndef CMS_LOG_H
#define CMS_LOG_H

#include <cms/error.h>

#include <stddef.h>
#include <stdint.h>
#include <syslog.h>

#ifdef __cplusplus
extern "C" {
#endif

struct cms;

/* Stamps a record with the time, this host and this process, and buffers it. Never blocks: when 32 MiB are
 * waiting, it fails with ENOBUFS. The library sends in the background, and retries without storing
 * anything twice. priority is as for syslog(3), such as LOG_LOCAL0 | LOG_ERR; without a facility it is
 * LOG_USER. A NULL program is this program's name. */
int cms_log(struct cms *cms, int priority, const char *program, const char *message, struct cms_error *err);

/* Returns 0 once every record logged through this handle so far is on the manager's disk. After the timeout
 * it fails with ETIMEDOUT, and the records stay buffered. Records that the manager refuses, as with a wrong
 * token, are lost: this and every later flush of the handle then fail with the cause. */
int cms_flush(struct cms *cms, struct cms_error *err);

/* All of a record but its message, for use with any number of messages. It starts as user.notice, from this
 * host, with no program or pid. */
struct cms_record;

struct cms_record *cms_record_create(struct cms_error *err);
void cms_record_destroy(struct cms_record *record);

/* key is host, program, pid, msgid, type, job, facility, severity or source. */
int cms_record_set(struct cms_record *record, const char *key, const char *value, struct cms_error *err);
int cms_record_set_field(struct cms_record *record, const char *key, const char *value,
                         struct cms_error *err);
/* Microseconds since 1970, instead of the time of each call. */
void cms_record_set_time(struct cms_record *record, int64_t time);

/* With CMS_LOG_WAIT a call waits for room in the buffer, up to the timeout, and fails as cms_flush() does. */
enum {
    CMS_LOG_WAIT = 1
};

/* Like cms_log(), for a message of any bytes. Threads may share a record that none of them changes. */
int cms_log_record(struct cms *cms, const struct cms_record *record, const void *message, size_t len,
                   int flags, struct cms_error *err);

#ifdef __cplusplus
}
#endif
#endif
