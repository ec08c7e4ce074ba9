/* match.h - a rule's conditions on one record, as written. It lives as long as the setting's file. */
#ifndef TRIGGERS_LANGUAGE_MATCH_H
#define TRIGGERS_LANGUAGE_MATCH_H

#include "common/config.h"
#include "common/filter.h"
#include "common/string_table.h"

struct match {
    const config_setting_t *setting;
    struct config_texts text, regex, not_text, field, nodes, program, facility, source, type, severity;
    bool trusted, word, ignore_case;
};

/* Adds the names of its captures to captures. */
const struct match *match_read(const config_setting_t *group, struct string_table *captures,
                               struct cms_error *err);

/* A new filter with every condition but the regexes, whose captures a filter would not keep. It borrows the
 * inventory, which may be NULL. */
struct filter *match_create_filter(const struct match *match, const struct inventory *inventory,
                                   struct cms_error *err);

#endif
