/* settings.h - the "triggerd" group of cms.conf. What it points to lives as long as the file. */
#ifndef TRIGGERS_DAEMON_SETTINGS_H
#define TRIGGERS_DAEMON_SETTINGS_H

#include "common/config_sections.h"
#include "common/endpoint.h"
#include "triggers/language/rules.h"

struct triggerd_settings {
    const char *config_path;
    const config_setting_t *group, *client;
    struct config_texts listen, rules;
    const char *state_dir, *sendmail;
    const char *user, *mail_from, *ca_file, *lease; /* may be NULL */
    int64_t max_running, max_output;
};

/* The callbacks of struct daemon_type. */
void triggerd_settings_take_arguments(void *settings, const char *config_path, const char *instance);
int triggerd_settings_read(const struct config_sections *sections, void *result, struct endpoints *listen,
                           struct cms_error *err);
int triggerd_settings_check(const void *settings, struct cms_error *err);

/* Reads the files that "rules" stands for now, and reports their warnings. */
struct rules *triggerd_settings_load_rules(const struct triggerd_settings *settings, struct cms_error *err);

#endif
