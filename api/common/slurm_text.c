#include "common/slurm_text.h"

#include "common/take.h"

static bool starts_record(struct span line)
{
    return span_starts_with(line, "NodeName=") || span_starts_with(line, "ReservationName=") ||
           span_starts_with(line, "JobId=");
}

bool slurm_take_record(struct span *rest, struct span *record)
{
    struct span line;

    while (!starts_record(*rest))
        if (!take_line(rest, &line))
            return false;
    struct span start = *rest;
    do
        take_line(rest, &line);
    while (rest->len && !starts_record(*rest) && !ascii_is_one_of(take_peek(*rest), "\r\n"));
    *record = span_trim(take_between(start, *rest));
    return true;
}

/* Keys whose value is a person's text, and the keys that Slurm prints after each on one line. */
#define AFTER_NODE_TEXT " Comment Extra InstanceId InstanceType ReservationName TLSCertLastRenewal "
#define AFTER_JOB_TEXT                                                                                       \
    " AdminComment SystemComment Comment Extra StdErr Switches BurstBuffer BurstBufferState Power "          \
    "CpusPerTres MemPerTres TresBind TresFreq TresPerJob TresPerNode TresPerSocket TresPerTask MailUser "    \
    "NtasksPerTRES Container ContainerID SELinuxContext ResvPorts SegmentSize "

static const struct {
    const char *key, *followers;
} free_texts[] = {
    { "Reason", " Dependency" AFTER_NODE_TEXT },
    { "JobName", " UserId " },
    { "Command", " SubmitLine WorkDir " },
    { "SubmitLine", " WorkDir " },
    { "WorkDir", AFTER_JOB_TEXT },
    { "AdminComment", AFTER_JOB_TEXT },
    { "SystemComment", AFTER_JOB_TEXT },
    { "Comment", AFTER_NODE_TEXT AFTER_JOB_TEXT },
    { "Extra", AFTER_NODE_TEXT AFTER_JOB_TEXT },
    { "StdErr", " StdIn " },
    { "StdIn", " StdOut " },
    { "StdOut", AFTER_JOB_TEXT },
};

static const char *followers_of(struct span key)
{
    for (size_t i = 0; i < ARRAY_SIZE(free_texts); i++)
        if (span_is(key, free_texts[i].key))
            return free_texts[i].followers;
    return NULL;
}

static bool is_listed(struct span word, const char *list)
{
    for (struct span rest = span_of(list); take_spaces(&rest);)
        if (span_equal(take_until(&rest, ' '), word))
            return true;
    return false;
}

static bool is_key_char(char c)
{
    return ascii_is_alnum(c) || ascii_is_one_of(c, "_:/");
}

static bool is_visible(char c)
{
    return !ascii_is_space(c);
}

static bool take_key(struct span *rest, struct span *key)
{
    struct span after = *rest;

    *key = take_while(&after, is_key_char);
    if (!ascii_is_upper(take_peek(*key)) || !take_char(&after, '='))
        return false;
    *rest = after;
    return true;
}

static bool ends_value(struct span rest, const char *followers)
{
    struct span key;

    if (!rest.len || take_char(&rest, '\n'))
        return true;
    return take_char(&rest, ' ') && take_key(&rest, &key) && (!followers || is_listed(key, followers));
}

bool slurm_take_field(struct span *rest, struct span *key, struct span *value)
{
    for (take_while(rest, ascii_is_space); !take_key(rest, key); take_while(rest, ascii_is_space))
        if (!take_while(rest, is_visible).len)
            return false;

    const char *followers = followers_of(*key);
    struct span start = *rest;
    while (!ends_value(*rest, followers))
        take_bytes(rest, 1);
    *value = span_trim(take_between(start, *rest));
    if (span_is(*value, "(null)"))
        value->len = 0;
    return true;
}

struct span slurm_field(struct span record, const char *key)
{
    struct span found, value;

    while (slurm_take_field(&record, &found, &value))
        if (span_is(found, key))
            return value;
    return span_of("");
}

/* The best first. A node that only sleeps to save power is up: Slurm wakes it for a job. */
static const struct {
    const char *state, *words, *suffixes;
} states[] = {
    { "up",
      " idle alloc allocated mix mixed comp completing resv res reserved plnd planned npc net perfctrs "
      "blocked"
      " block cloud dynamic dynamic_norm dynamic_future external power power_down power_up powered_down"
      " powering_down powering_up pow_dn pow_up boot reboot reboot_requested reboot_canceled cancel_reboot"
      " resume undrain",
      "~#!%@-" },
    { "suspect", " unk unknown not_responding no_respond", "*" },
    { "drain", " drain drained draining drng fail failing failg inval invalid invalid_reg power_drain", "" },
    { "down", " down err error futr future reboot_issued", "^" },
    { "maint", " maint maintenance", "$" },
};

enum {
    RANK_UP,
    RANK_SUSPECT
};

static bool is_state_char(char c)
{
    return ascii_is_alnum(c) || c == '_';
}

/* Of a word or a suffix; -1 if we do not know it. */
static int rank_of(struct span part)
{
    char text[32];

    if (!part.len || part.len > sizeof(text))
        return -1;
    struct span lower = ascii_copy_lower(text, part);
    for (size_t rank = 0; rank < ARRAY_SIZE(states); rank++)
        if (is_listed(lower, states[rank].words) || ascii_is_one_of(text[0], states[rank].suffixes))
            return (int)rank;
    return -1;
}

const char *slurm_node_state(struct span word, bool *known)
{
    struct span rest = span_trim(word);
    int worst = rank_of(take_while(&rest, is_state_char));
    bool knows_all = worst >= 0;

    if (!knows_all)
        worst = RANK_SUSPECT;
    while (rest.len) {
        if (take_char(&rest, '+') || take_char(&rest, ','))
            continue;
        int rank =
            rank_of(is_state_char(take_peek(rest)) ? take_while(&rest, is_state_char) : take_bytes(&rest, 1));
        knows_all &= rank >= 0;
        worst = rank > worst ? rank : worst;
    }
    if (known)
        *known = knows_all;
    return states[worst].state;
}

struct slurm_reason slurm_split_reason(struct span reason)
{
    struct span text = span_trim(reason);
    struct slurm_reason split = { text, span_of(""), span_of("") };

    if (!text.len)
        return split;
    const char *end = text.data + text.len - 1;
    const char *open = *end == ']' ? memrchr(text.data, '[', text.len) : NULL;
    /* The last one, because a user's name may hold another. */
    const char *at = open ? memrchr(open, '@', (size_t)(end - open)) : NULL;

    if (at && ascii_is_digit(at[1])) {
        split.text = span_trim(span_make(text.data, (size_t)(open - text.data)));
        split.who = span_make(open + 1, (size_t)(at - open - 1));
        split.when = span_make(at + 1, (size_t)(end - at - 1));
    }
    if (span_is(split.text, "none") || span_is(split.text, "None") || span_is(split.text, "(null)"))
        split.text.len = 0;
    return split;
}

bool slurm_split_step(struct span id, struct span *job, struct span *step)
{
    *step = id;
    *job = take_until(step, '.');
    return job->len && take_char(step, '.') && step->len &&
           (span_consists_of(*step, ascii_is_digit) || span_is(*step, "batch") || span_is(*step, "extern") ||
            span_is(*step, "interactive"));
}
