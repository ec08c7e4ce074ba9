#include "logmgr/trace/control/events.h"

#include "common/take.h"

#include <errno.h>

static const struct {
    const char *name, *rules;
} groups[] = {
    { "app", "cms_app:*" },
    { "daemons", "cms_daemon:*" },
    { "sched",
      "sched_switch sched_waking sched_wakeup sched_wakeup_new sched_process_fork sched_process_exec "
      "sched_process_exit sched_process_free lttng_statedump_process_state" },
    { "irq",
      "irq_handler_entry irq_handler_exit irq_softirq_* timer_start timer_hrtimer_expire_* timer_expire_*" },
    { "block", "block_rq_insert block_rq_issue block_rq_complete lttng_statedump_block_device" },
    { "net", "net_dev_queue net_if_receive_skb" },
};

int event_rules_add(struct event_rules *rules, const char *name, struct cms_error *err)
{
    struct span rest = span_of(name);

    for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
        if (span_is(span_of(name), groups[i].name))
            rest = span_of(groups[i].rules);
    for (; rest.len; take_char(&rest, ' ')) {
        struct span rule = take_until(&rest, ' ');
        if (string_table_add(memchr(rule.data, ':', rule.len) ? &rules->user : &rules->kernel, rule) < 0)
            return cms_error_set(err, ENOMEM, "out of memory");
    }
    return 0;
}

void event_rules_release(struct event_rules *rules)
{
    string_table_release(&rules->user);
    string_table_release(&rules->kernel);
}
