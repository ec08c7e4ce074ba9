/* syslog_forms.h - the parts of syslog_parse(), one for each kind of header.
 * Each gets what follows the priority. One that returns false has changed nothing. */
#ifndef LOGMGR_PARSE_SYSLOG_FORMS_H
#define LOGMGR_PARSE_SYSLOG_FORMS_H

#include "logmgr/parse/syslog.h"

struct syslog_job {
    const struct syslog_context *context;
    struct record *record;
    struct record_scratch *scratch;
};

/* Takes <0> to <191>. */
bool syslog_take_priority(struct span *rest, uint8_t *priority);

bool rfc5424_parse(struct span rest, const struct syslog_job *job);

bool rfc3164_parse(struct span rest, const struct syslog_job *job);
/* A tag, with or without a host, where the stamp is missing. */
bool rfc3164_parse_unstamped(struct span rest, const struct syslog_job *job);
/* What follows a stamp: [HOST] [TAG:] MESSAGE. host_is_due if the stamp has a form that syslog prescribes. */
void rfc3164_parse_from_host(struct span rest, bool host_is_due, const struct syslog_job *job);
/* [TAG:] MESSAGE */
void rfc3164_parse_from_tag(struct span rest, struct record *record);

/* IOS, IOS XR and NX-OS: counters, a host and a stamp, each closed by a colon. */
bool cisco_parse(struct span rest, const struct syslog_job *job);
/* The NAME-3-EVENT of a message that opens with "%NAME-3-EVENT:", or nothing. */
struct span cisco_mnemonic(struct span message);

/* Firewalls that write only pairs: date=2026-11-17 time=08:15:30 devname="fw1" ... */
bool key_value_parse(struct span rest, const struct syslog_job *job);

#endif
