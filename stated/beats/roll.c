#include "stated/beats/roll.h"

#include "common/clock.h"
#include "common/fields.h"
#include "common/text.h"
#include "server/memory.h"

#include <stdio.h>

/* Managers report every second. */
#define REPORT_GAP (3 * USEC_PER_SEC)
/* What a beat may be late by, on its way through the hops. */
#define SLACK (1500 * USEC_PER_MSEC)

enum {
    REASON_MAX = 255
};

#define DURATION(member)                                                                                     \
    {                                                                                                        \
        .name = #member, .kind = SETTING_DURATION, .offset = offsetof(struct beat_settings, member),         \
        .min = 100 * USEC_PER_MSEC, .max = USEC_PER_DAY                                                      \
    }
static const struct config_key keys[] = { DURATION(interval), DURATION(suspect_after), DURATION(down_after) };

int beat_settings_read(const config_setting_t *group, struct beat_settings *settings, struct cms_error *err)
{
    *settings = (struct beat_settings){ .interval = 10 * USEC_PER_SEC };
    if (config_read_group(group, keys, ARRAY_SIZE(keys), settings, err) < 0)
        return -1;
    int64_t least = settings->interval + 2 * USEC_PER_SEC;
    if (!settings->suspect_after)
        settings->suspect_after = 3 * settings->interval > least ? 3 * settings->interval : least;
    if (!settings->down_after)
        settings->down_after = 4 * settings->suspect_after;
    if (settings->interval > 3600 * USEC_PER_SEC)
        return config_fail(config_locate(group, "interval"), err, "the interval is at most 1h");
    if (settings->suspect_after < least)
        return config_fail(config_locate(group, "suspect_after"), err,
                           "suspect_after must be at least 2s more than the interval");
    if (settings->down_after < settings->suspect_after)
        return config_fail(config_locate(group, "down_after"), err,
                           "down_after must not be less than suspect_after");
    return 0;
}

static void drop_beat(struct roll *roll, struct beat *beat)
{
    HASH_DEL(roll->beats, beat); /* NOLINT(clang-analyzer-unix.Malloc): inside uthash */
    buffer_release(&beat->reason);
    buffer_release(&beat->inventory);
    free(beat->node);
    free(beat);
}

void roll_release(struct roll *roll)
{
    while (roll->beats)
        drop_beat(roll, roll->beats); /* NOLINT(clang-analyzer-unix.Malloc): uthash moves the head */
}

static void take_inventory(struct beat *beat, json_t *inventory)
{
    struct buffer fields = { 0 };
    const char *key;
    json_t *value;

    json_object_foreach (inventory, key, value)
        fields_add(&fields, span_of(key), span_of(json_string_value(value)));
    memory_require_buffer(&fields);
    if (!span_equal(buffer_span(&fields), buffer_span(&beat->inventory))) {
        buffer_clear(&beat->inventory);
        buffer_add_span(&beat->inventory, buffer_span(&fields));
        beat->is_stored = false;
    }
    buffer_release(&fields);
}

void roll_take_beat(struct roll *roll, const char *node, json_t *json, int64_t heard)
{
    struct beat *beat;

    HASH_FIND_STR(roll->beats, node, beat);
    if (!beat) {
        beat = memory_alloc(1, sizeof(*beat));
        beat->node = memory_copy_text(node);
        HASH_ADD_STR(roll->beats, node, beat);
    } else if (heard < beat->heard) {
        return;
    }
    beat->heard = heard;
    snprintf(beat->agent, sizeof(beat->agent), "%s", json_text(json, "agent"));
    beat->state = (enum node_state)node_state_parse(span_of(json_text(json, "state")), NULL);
    buffer_clear(&beat->reason);
    buffer_add_span(&beat->reason, text_cut(span_of(json_text(json, "reason")), REASON_MAX));
    take_inventory(beat, json_object_get(json, "inventory"));
}

bool roll_is_listening(const struct roll *roll, int64_t now)
{
    return roll->last_report && now - roll->last_report <= REPORT_GAP;
}

void roll_take_report(struct roll *roll, bool is_first, int64_t now)
{
    if (is_first || !roll_is_listening(roll, now))
        roll->listening_since = now;
    roll->last_report = now;
}

void roll_start_over(struct roll *roll, int64_t now)
{
    roll->listening_since = now;
    for (struct beat *beat = roll->beats; beat; beat = beat->hh.next)
        beat->is_stored = false;
}

bool roll_is_fresh(const struct roll *roll, const struct beat *beat, int64_t now)
{
    return beat && now - beat->heard < roll->settings.suspect_after;
}

struct beat **roll_by_number(const struct roll *roll, const struct inventory *inventory)
{
    struct beat **beats = memory_alloc(inventory_count(inventory) + 1, sizeof(struct beat *));

    for (struct beat *beat = roll->beats; beat; beat = beat->hh.next) {
        int number = inventory_find(inventory, span_of(beat->node));
        if (number >= 0 && (!beats[number] || beats[number]->heard < beat->heard))
            beats[number] = beat;
    }
    return beats;
}

static struct finding *add_finding(struct findings *findings, int number)
{
    findings->items =
        memory_grow(findings->items, findings->count, &findings->capacity, sizeof(*findings->items));
    findings->items[findings->count] = (struct finding){ .number = number };
    return &findings->items[findings->count++];
}

/* node is NULL if the inventory lacks it. */
static void judge_health(struct findings *findings, const struct node *node, struct beat *beat)
{
    const struct opinion *present = node ? node_opinion(node, SOURCE_AGENT) : NULL;
    const char *reason = buffer_text(&beat->reason);
    bool differs = beat->state != NODE_UNKNOWN &&
                   (!present || present->state != beat->state || strcmp(present->reason, reason) != 0);

    if (node && !differs && beat->is_stored)
        return;
    struct finding *finding = add_finding(findings, node ? (int)node->facts.number : -1);
    finding->name = node ? NULL : memory_copy_text(beat->node);
    finding->state = differs ? beat->state : NODE_UNKNOWN;
    finding->reason = memory_copy_text(reason);
    finding->inventory = beat->is_stored ? NULL : memory_copy_text(buffer_text(&beat->inventory));
    beat->is_stored = true;
}

/* For how long a node has been silent, if that could give it this state; else 0. A node whose agent's opinion
 * was cleared is not missed, and a silence makes no state milder. */
static int64_t silence_of(const struct roll *roll, const struct node *node, const struct beat *beat,
                          enum node_state state)
{
    const struct opinion *present = node_opinion(node, SOURCE_AGENT);

    if (!present || present->state == NODE_UNKNOWN || present->state > state ||
        (present->state == state && strcmp(present->reason, REASON_SILENT) == 0))
        return 0;
    return roll->last_report -
           (beat && beat->heard > roll->listening_since ? beat->heard : roll->listening_since);
}

/* Nodes that were cut off together had their last beats up to an interval apart. So the first that is overdue
 * waits that long for the others who have missed a beat, and they all change at once. */
static void judge_silence(struct findings *findings, const struct roll *roll, const struct node_table *table,
                          struct beat **beats, enum node_state state)
{
    int64_t limit = state == NODE_DOWN ? roll->settings.down_after : roll->settings.suspect_after;
    int64_t spread = roll->settings.interval + SLACK, longest = 0, next_longest = 0;

    for (size_t i = 0; i < table->count; i++) {
        int64_t silence = silence_of(roll, table->nodes[i], beats[i], state);
        if (silence > longest)
            longest = silence;
        if (silence < limit && silence > next_longest)
            next_longest = silence;
    }
    if (longest < limit || (next_longest > spread && longest - next_longest < spread))
        return;
    for (size_t i = 0; i < table->count; i++) {
        if (silence_of(roll, table->nodes[i], beats[i], state) >= limit) {
            struct finding *finding = add_finding(findings, (int)i);
            finding->state = state;
            finding->reason = memory_copy_text(REASON_SILENT);
        }
    }
}

struct findings roll_judge(struct roll *roll, const struct node_table *table, int64_t now)
{
    struct beat **beats = roll_by_number(roll, table->inventory);
    struct findings findings = { 0 };

    for (struct beat *beat = roll->beats; beat; beat = beat->hh.next) {
        if (!roll_is_fresh(roll, beat, now))
            continue;
        int number = inventory_find(table->inventory, span_of(beat->node));
        if (number < 0 || beats[number] == beat)
            judge_health(&findings, number < 0 ? NULL : table->nodes[number], beat);
    }
    judge_silence(&findings, roll, table, beats, NODE_SUSPECT);
    judge_silence(&findings, roll, table, beats, NODE_DOWN);
    free(beats);
    return findings;
}

void findings_release(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        free(findings->items[i].name);
        free(findings->items[i].reason);
        free(findings->items[i].inventory);
    }
    free(findings->items);
}
