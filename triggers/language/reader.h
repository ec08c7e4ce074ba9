/* reader.h - what the parts that read one rule share. Private to triggers/language. */
#ifndef TRIGGERS_LANGUAGE_READER_H
#define TRIGGERS_LANGUAGE_READER_H

#include "triggers/language/rules.h"

struct reader {
    struct rule *rule;
    struct string_table captures; /* of all its regexes */
    struct buffer *warnings;
    struct cms_error *err;
};

/* After a failure too, rule->schedule is the caller's to destroy. */
int rule_read(struct rule *rule, const config_setting_t *group, struct buffer *warnings,
              struct cms_error *err);
/* setting is one action, a list of them, or NULL. */
int actions_read(struct reader *reader, const config_setting_t *setting, struct actions *actions);
/* Warns of what a whole rule allows but hardly means. */
void rule_find_traps(const struct reader *reader);
void exec_find_traps(const struct reader *reader, const config_setting_t *setting,
                     const struct action *action);

void rules_warn(struct buffer *warnings, const config_setting_t *setting, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A template that may name a firing's values. The group's member of that name is blamed for an error. */
const struct template *reader_template(const struct reader *reader, const config_setting_t *group,
                                       const char *name, const char *text, enum template_quoting quoting);
/* Zeroed, and freed with the rule's file. */
void *reader_alloc(const struct reader *reader, size_t count, size_t size);
/* Passes on the result of a parser that has put its cause in reader->err, and adds the place of a failure. */
int reader_check(const struct reader *reader, const config_setting_t *group, const char *name, int result);

#endif
