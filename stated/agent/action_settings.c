#include "stated/agent/action_settings.h"

#include "common/clock.h"
#include "common/take.h"

enum {
    NAME_LEN_MAX = 64
};

struct action_group {
    struct action action;
    const config_setting_t *limit;
    const char *when;
};

#define OWN(member) .offset = offsetof(struct action_group, action.member)
static const struct config_key keys[] = {
    { .name = "name", .kind = SETTING_TEXT, OWN(name), .required = true },
    { .name = "exec", .kind = SETTING_TEXTS, OWN(exec), .required = true },
    { .name = "timeout", .kind = SETTING_DURATION, OWN(timeout), .min = USEC_PER_MSEC, .max = USEC_PER_DAY },
    { .name = "remote", .kind = SETTING_BOOL, OWN(remote) },
    { .name = "on", .kind = SETTING_TEXTS, OWN(on) },
    { .name = "when", .kind = SETTING_TEXT, .offset = offsetof(struct action_group, when) },
    { .name = "limit", .kind = SETTING_GROUP, .offset = offsetof(struct action_group, limit) },
};

static const struct config_key limit_keys[] = {
    { .name = "count", .kind = SETTING_NUMBER, OWN(limit_count), .required = true, .min = 1, .max = 1000 },
    { .name = "within",
      .kind = SETTING_DURATION,
      OWN(limit_within),
      .required = true,
      .min = USEC_PER_SEC,
      .max = 366 * USEC_PER_DAY },
};

static bool is_name_char(char c)
{
    return ascii_is_alnum(c) || ascii_is_one_of(c, "._-");
}

static int read_action(const config_setting_t *place, struct action *action, struct cms_error *err)
{
    struct action_group group = {
        .action = { .place = place,
                    .timeout = 30 * USEC_PER_SEC,
                    .limit_count = 10,
                    .limit_within = 3600 * USEC_PER_SEC,
                    .remote = true },
        .when = "critical",
    };

    if (config_read_group(place, keys, ARRAY_SIZE(keys), &group, err) < 0 ||
        (group.limit && config_read_group(group.limit, limit_keys, ARRAY_SIZE(limit_keys), &group, err) < 0))
        return -1;
    *action = group.action;
    action->when = strcmp(group.when, "warning") == 0 ? CHECK_WARNING : CHECK_CRITICAL;
    if (!span_consists_of(span_of(action->name), is_name_char) || strlen(action->name) > NAME_LEN_MAX)
        return config_fail(config_locate(place, "name"), err,
                           "an action's name has 1 to %d letters, digits, '.', '_' or '-'", NAME_LEN_MAX);
    if (!action->exec.count || action->exec.items[0][0] != '/')
        return config_fail(
            config_locate(place, "exec"), err,
            "exec starts with a program's full path, as in [ \"/usr/bin/systemctl\", \"reboot\" ]");
    if (config_setting_type(config_locate(place, "exec")) == CONFIG_TYPE_STRING &&
        strchr(action->exec.items[0], ' '))
        return config_fail(config_locate(place, "exec"), err,
                           "exec runs no shell, so give a list: [ \"/usr/bin/systemctl\", \"reboot\" ]");
    if (action->when == CHECK_CRITICAL && strcmp(group.when, "critical") != 0)
        return config_fail(config_locate(place, "when"), err, "when is warning or critical, not '%s'",
                           group.when);
    if (!action->remote && !action->on.count)
        return config_fail(place, err, "nothing can run '%s': it is not remote, and has no 'on'",
                           action->name);
    return 0;
}

int action_list_read(const config_setting_t *list, struct action_list *actions, struct cms_error *err)
{
    unsigned count = list ? (unsigned)config_setting_length(list) : 0;
    struct action *items = count ? config_alloc(list, count, sizeof(*items), err) : NULL;

    *actions = (struct action_list){ items, 0 };
    if (count && !items)
        return -1;
    for (unsigned i = 0; i < count; i++, actions->count++) {
        if (read_action(config_setting_get_elem(list, i), &items[i], err) < 0)
            return -1;
        if (action_list_find(*actions, items[i].name))
            return config_fail(items[i].place, err, "two actions are named '%s'", items[i].name);
    }
    return 0;
}

int action_list_check_monitors(struct action_list actions, const struct monitors *monitors,
                               struct cms_error *err)
{
    for (size_t i = 0; i < actions.count; i++) {
        const struct action *action = &actions.items[i];
        for (size_t j = 0; j < action->on.count; j++) {
            struct span check = span_of(action->on.items[j]), monitor = take_until(&check, ':');
            if (!monitors_has(monitors, monitor))
                return config_fail(config_locate(action->place, "on"), err, "no monitor is named '%.*s'",
                                   (int)monitor.len, monitor.data);
        }
    }
    return 0;
}

const struct action *action_list_find(struct action_list actions, const char *name)
{
    for (size_t i = 0; i < actions.count; i++)
        if (strcmp(actions.items[i].name, name) == 0)
            return &actions.items[i];
    return NULL;
}

bool action_is_reflex_to(const struct action *action, const struct check_change *change)
{
    if (change->status < action->when || change->previous >= action->when)
        return false;
    for (size_t i = 0; i < action->on.count; i++)
        if (strcmp(action->on.items[i], change->check) == 0 ||
            strcmp(action->on.items[i], change->monitor) == 0)
            return true;
    return false;
}
