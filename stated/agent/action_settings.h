/* action_settings.h - the list agent.actions. What it points to lives as long as the file. */
#ifndef AGENT_ACTION_SETTINGS_H
#define AGENT_ACTION_SETTINGS_H

#include "stated/agent/monitors/monitors.h"

struct action {
    const config_setting_t *place;
    const char *name;
    struct config_texts exec;
    int64_t timeout;
    int64_t limit_count, limit_within;
    bool remote;            /* the head may ask for it */
    struct config_texts on; /* the monitors or checks whose failure runs it */
    enum check_status when; /* the least that counts as one */
};

struct action_list {
    const struct action *items;
    size_t count;
};

/* list may be NULL. */
int action_list_read(const config_setting_t *list, struct action_list *actions, struct cms_error *err);
int action_list_check_monitors(struct action_list actions, const struct monitors *monitors,
                               struct cms_error *err);
/* NULL if there is none. */
const struct action *action_list_find(struct action_list actions, const char *name);

/* Whether the change is a failure that calls for it. */
bool action_is_reflex_to(const struct action *action, const struct check_change *change);

#endif
