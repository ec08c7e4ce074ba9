/* chatter.c - what healthy nodes say all day. */
#include "cli/demo/scene.h"

#include <math.h>

enum {
    LINES_A_NODE_AN_HOUR = 8
};

/* A message is its two texts with a number below range between them. */
static const struct remark {
    int percent;
    const char *program;
    int priority;
    const char *before;
    int range;
    const char *after;
} remarks[] = {
    { 26, "nhc", LOG_DAEMON | LOG_INFO, "all health checks passed in ", 900, " ms" },
    { 16, "systemd", LOG_DAEMON | LOG_INFO, "Started session-", 9000, ".scope." },
    { 14, "systemd", LOG_DAEMON | LOG_INFO, "session-", 9000, ".scope: Deactivated successfully." },
    { 12, "CRON", LOG_CRON | LOG_INFO, "(root) CMD (/usr/local/sbin/collect-counters --slot ", 12, ")" },
    { 10, "chronyd", LOG_DAEMON | LOG_INFO, "Selected source 192.0.2.", 4, "" },
    { 9, "sshd", LOG_AUTHPRIV | LOG_INFO, "Accepted publickey for root from 192.0.2.10 port 4", 9000,
      " ssh2" },
    { 6, "automount", LOG_DAEMON | LOG_NOTICE, "expired /projects/p", 400, "" },
    { 3, "kernel", LOG_NOTICE, "perf: interrupt took too long, lowering the sample rate to ", 60, "000" },
    { 2, "kernel", LOG_WARNING, "nfs: server home was slow to answer, ", 8, " requests retried" },
    { 1, "chronyd", LOG_DAEMON | LOG_WARNING, "System clock wrong by 0.0", 900, " seconds" },
    { 1, "sssd", LOG_DAEMON | LOG_ERR, "LDAP lookup timed out after ", 9, " seconds; using the cache" },
};

static void tell_remark(struct world *world)
{
    const struct remark *remark = remarks;
    int node = dice_throw(&world->detail, (int)world->plan.nodes);

    for (int left = dice_throw(&world->detail, 100); (left -= remark->percent) >= 0;)
        remark++;
    struct line line = { node, .program = remark->program, .priority = remark->priority };
    if (remark->priority & LOG_FACMASK)
        line.pid = 700 + (node * 31 + remark->program[0] * 17) % 3000;
    scene_say(world, line, "%s%d%s", remark->before, 1 + dice_throw(&world->detail, remark->range),
              remark->after);
}

void chatter_play(struct world *world)
{
    double bustle = 1 + 0.5 * cos(2 * M_PI * (double)world->now / DAY);
    int expected = (int)(bustle * (double)world->plan.nodes * LINES_A_NODE_AN_HOUR);

    for (int count = (expected + dice_throw(&world->detail, HOUR)) / HOUR; count > 0; count--)
        tell_remark(world);
}
