#include "triggers/replay/show.h"

#include "common/calendar.h"
#include "common/clock.h"
#include "common/record_json.h"
#include "common/text.h"
#include "common/units.h"

#include <stdio.h>
#include <time.h>

static void print(struct buffer *text, FILE *stream)
{
    if (stream == stderr)
        fflush(stdout);
    fputs(buffer_text(text), stream);
    buffer_release(text);
}

static void add_record(struct buffer *out, const struct record *record, const char *label)
{
    time_t seconds = calendar_floor(record->time, USEC_PER_SEC);
    char stamp[32] = "";
    struct tm local;

    if (localtime_r(&seconds, &local))
        strftime(stamp, sizeof(stamp), "%F %T", &local);
    buffer_printf(out, "%s ", stamp);
    text_add_printable(out, record->host.len ? record->host : span_of("-"));
    buffer_printf(out, " %s%s", label ? label : "", label ? ": " : "");
    text_add_printable(out, record->message);
    buffer_add_char(out, '\n');
}

static void add_actions(struct buffer *out, const struct firing *firing)
{
    for (size_t i = 0; i < firing->action_count; i++) {
        buffer_add_text(out, "    would do: ");
        firing_describe(firing, firing->actions[i], out);
        if (firing->actions[i]->changes_node && firing->node_number < 0)
            buffer_add_text(out, " (and fail: the inventory has no such node)");
        buffer_add_char(out, '\n');
    }
}

void show_firing(const struct firing *firing, bool is_json)
{
    struct record_scratch scratch = { 0 };
    struct buffer out = { 0 };
    struct record record;

    firing_to_record(firing, &record, &scratch);
    if (is_json) {
        record_add_json_line(&out, &record);
    } else {
        /* The default message names the rule itself. */
        add_record(&out, &record, firing->rule->message && !firing->is_recovery ? firing->rule->name : NULL);
        add_actions(&out, firing);
    }
    print(&out, stdout);
    record_scratch_release(&scratch);
}

void show_notice(const struct record *record)
{
    struct buffer out = { 0 };

    add_record(&out, record, "warning");
    print(&out, stderr);
}

static void add_counters(struct buffer *out, const struct rule_status *status)
{
    static const char *const words[RULE_COUNTERS] = {
        [COUNT_UNTRUSTED] = "ignored as untrusted (see allow_untrusted)",
        [COUNT_LIMITED] = "over its limit",
        [COUNT_SITE_LIMITED] = "over max_nodes_out",
        [COUNT_TOO_DEEP] = "ignored as caused by too many rules in a row",
        [COUNT_REGEX_CUT] = "cut off in a regex",
        [COUNT_KEYS_DROPPED] = "keys forgotten",
    };

    for (int counter = 0; counter < RULE_COUNTERS; counter++) {
        if (!status->counters[counter] && counter > COUNT_FIRED)
            continue;
        buffer_add_text(out, counter ? ", " : "");
        units_add_count(out, status->counters[counter]);
        buffer_printf(out, " %s", words[counter] ? words[counter] : rule_counter_name(counter));
    }
}

void show_summary(const struct rules *rules, const struct engine *engine, int64_t firings)
{
    static const uint64_t idle[RULE_COUNTERS];
    struct buffer out = { 0 }, muted = { 0 };

    for (size_t i = 0; i < rules_count(rules); i++) {
        const struct rule *rule = rules_get(rules, i);
        struct rule_status status = engine_status(engine, i, 0, &muted);
        if (!rule->enabled) {
            buffer_printf(&out, "%s: not tried, because of enabled = false\n", rule->name);
        } else if (memcmp(status.counters, idle, sizeof(idle)) != 0) {
            buffer_printf(&out, "%s: ", rule->name);
            add_counters(&out, &status);
            buffer_add_char(&out, '\n');
        }
    }
    units_add_count(&out, (uint64_t)firings);
    buffer_printf(&out, " firing%s; nothing was run\n", firings == 1 ? "" : "s");
    print(&out, stderr);
    buffer_release(&muted);
}
