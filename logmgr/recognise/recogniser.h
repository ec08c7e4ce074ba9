/* recogniser.h - one entry of a recognisers file. It points into that file, which must outlive it.
 * Threads: once read, it is only read. Each thread brings a scratch of its own. */
#ifndef LOGMGR_RECOGNISE_RECOGNISER_H
#define LOGMGR_RECOGNISE_RECOGNISER_H

#include "common/config.h"
#include "common/filter_regex.h"
#include "logmgr/recognise/finding.h"

/* A fixed field, or one that a group of the regex captures. */
struct recogniser_field {
    struct span key, value;
    unsigned group; /* 0 if fixed */
};

struct recogniser {
    const char *name, *type;
    bool enabled;
    struct config_texts programs, text, examples, counterexamples;
    struct regex *regex; /* may be NULL */
    struct recogniser_field *fields;
    size_t field_count;
};

/* Checks the entry and runs its examples. After a failure there is nothing to release. */
int recogniser_read(struct recogniser *recogniser, const config_setting_t *group, struct cms_error *err);
void recogniser_release(struct recogniser *recogniser);

/* With the limit on the work of one recogniser. */
struct regex_scratch *recogniser_scratch_create(void);
/* The part of a message that recognisers look at. */
struct span recogniser_subject(struct span message);

/* For a record whose subject holds one of the texts. Returns whether it is now an event. */
bool recogniser_apply(const struct recogniser *recogniser, struct finding *finding,
                      struct regex_scratch *scratch);

#endif
