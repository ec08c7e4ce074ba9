/* rules.c - configuration, rule files and the rules' saved state. */
#include "tests/fuzz/fuzz.h"

#include "common/record_json.h"
#include "server/memory.h"
#include "triggers/daemon/checkpoint.h"
#include "triggers/replay/cluster.h"

#include <xxhash.h>

#define EVERY_KIND_OF_RULE                                                                                   \
    "triggers = ({ name = \"rate\"; match = { regex = \"error (?<unit>.)\"; }; per = [\"host\", \"unit\"];"  \
    "  threshold = { count = 2; within = \"1m\"; }; suppress = \"90s\"; },"                                  \
    "{ name = \"spread\"; match = { text = \"error\"; }; recovery = { within = \"30s\"; };"                  \
    "  threshold = { count = 2; within = \"30s\"; distinct = \"host\"; }; },"                                \
    "{ name = \"symptom\"; match = { text = \"error\"; }; limit = { count = 3; within = \"5m\"; };"          \
    "  inhibit = { by = \"spread\"; for = \"1m\"; wait = \"10s\"; }; },"                                     \
    "{ name = \"missing\"; match = { text = \"begin\"; }; per = \"host\"; gather = \"45s\";"                 \
    "  missing = { match = { text = \"end\"; }; within = \"10s\"; }; },"                                     \
    "{ name = \"silent\"; match = { text = \"beat\"; }; per = \"host\"; silence = \"2m\"; });"

#define STORY                                                                                                \
    "<11>1 - n1 kernel - - - error 1\n<11>1 - n1 kernel - - - error 1\n<11>1 - n2 kernel - - - error 2\n"    \
    "<14>1 - n1 job - - - begin\n<14>1 - n2 job - - - beat\n<14>1 - n2 job - - - end\n"

/* An include must not lead the fuzzer out of its own folder. */
static bool write_settings(const char *path, struct span text)
{
    if (text.len && memmem(text.data, text.len, "@include", strlen("@include")) &&
        (memchr(text.data, '/', text.len) || memchr(text.data, '\\', text.len)))
        return false;
    if (text.len && memchr(text.data, '\0', text.len) && memchr(text.data, '@', text.len))
        return false; /* nor one in UTF-16 */
    fuzz_write(path, text);
    return true;
}

/* Every setting, read as every kind. */
static void read_members(const config_setting_t *parent)
{
    for (int i = 0; i < config_setting_length(parent); i++) {
        const config_setting_t *member = config_setting_get_elem(parent, (unsigned)i);
        for (int kind = SETTING_TEXT; kind <= SETTING_ANY && config_setting_is_group(parent); kind++) {
            const struct config_key key = { config_setting_name(member), kind, 0, false, 0, 0 };
            config_read_group(parent, &key, 1, &(struct config_texts){ 0 }, &(struct cms_error){ "" });
        }
        read_members(member);
    }
}

void fuzz_config(struct span input)
{
    struct cms_error err = { "" };

    fuzz_write("included.conf", span_of("included = { size = \"4G\"; };\n"));
    if (!write_settings("fuzz.conf", input))
        return;
    struct config_file *file = config_file_load("fuzz.conf", &err);
    CHECK(file || strstr(err.text, ".conf"));
    if (file)
        read_members(config_file_root(file));
    config_file_destroy(file);
}

struct run {
    struct cluster *cluster;
    struct engine_world world;
    struct engine *engine;
    struct buffer records;
};

static void note_record(const struct record *record, void *context)
{
    record_add_json_line(context, record);
}

static void note_firing(const struct firing *firing, void *context)
{
    struct record_scratch scratch = { 0 };
    struct record record;

    firing_to_record(firing, &record, &scratch);
    note_record(&record, context);
    record_scratch_release(&scratch);
}

static void start_engine(struct run *run, const struct rules *rules)
{
    run->engine = engine_create(rules, ENGINE_EXAMPLE, &run->world);
    engine_use_inventory(run->engine, cluster_inventory(run->cluster));
}

static void start(struct run *run, const struct rules *rules)
{
    *run = (struct run){ 0 };
    run->cluster = cluster_create(NODE_UP, (struct audience){ note_firing, note_record, &run->records });
    cluster_invent(run->cluster, span_of("n1"), "compute");
    cluster_invent(run->cluster, span_of("n2"), "compute");
    run->world = cluster_world(run->cluster);
    start_engine(run, rules);
}

/* A line every five seconds, from *time on. */
static void feed(struct run *run, struct span lines, int64_t time)
{
    struct record_scratch scratch = { 0 };

    for (struct record record; fuzz_take_record(&lines, &record, &scratch); time += 5 * USEC_PER_SEC) {
        record.time = record.received = time;
        record.trusted = true;
        engine_feed(run->engine, &record, time);
    }
    record_scratch_release(&scratch);
}

static void finish(struct run *run)
{
    feed(run, span_of(STORY), FUZZ_NOW + 60 * USEC_PER_SEC);
    engine_advance(run->engine, FUZZ_NOW + 300 * USEC_PER_SEC);
    engine_flush(run->engine);
}

static void release(struct run *run)
{
    engine_destroy(run->engine);
    cluster_destroy(run->cluster);
    buffer_release(&run->records);
}

/* Returns whether the state was taken. */
static bool restart(struct run *run, const struct rules *rules, struct span edits)
{
    struct buffer saved = { 0 };
    XXH64_canonical_t sum;

    engine_save(run->engine, &saved);
    buffer_truncate(&saved, buffer_len(&saved) - sizeof(sum));
    fuzz_apply_edits(edits, &saved);
    XXH64_canonicalFromHash(&sum, XXH3_64bits(buffer_data(&saved), buffer_len(&saved)));
    buffer_add(&saved, &sum, sizeof(sum));
    engine_destroy(run->engine);
    start_engine(run, rules);
    bool is_taken = engine_restore(run->engine, buffer_span(&saved), NULL) == 0;
    buffer_release(&saved);
    return is_taken;
}

/* A restart changes no firing. */
static void check_restart(const struct rules *rules, struct span lines)
{
    struct run runs[2];

    for (int i = 0; i < 2; i++) {
        start(&runs[i], rules);
        feed(&runs[i], lines, FUZZ_NOW);
        CHECK(i == 0 || restart(&runs[i], rules, span_of(NULL)));
        finish(&runs[i]);
    }
    fuzz_check_json_lines(buffer_span(&runs[0].records));
    CHECK(span_equal(buffer_span(&runs[0].records), buffer_span(&runs[1].records)));
    release(&runs[0]);
    release(&runs[1]);
}

static struct rules *load(struct span text)
{
    return write_settings("rules.conf", text)
               ? rules_load((const char *[]){ "rules.conf" }, 1, &(struct cms_error){ "" })
               : NULL;
}

void fuzz_rules(struct span input)
{
    struct rules *rules = load(input);

    if (rules)
        check_restart(rules, span_of(STORY));
    rules_destroy(rules);
}

/* A damaged file gives the first entries as they were written, or an error. */
static void check_checkpoint(struct span entry, struct span edits)
{
    struct buffer bytes = { 0 }, entries = { 0 };
    struct folder folder;
    struct checkpoint file = { .folder = &folder, .name = "state" };
    struct cms_error err;

    CHECK(folder_open(&folder, "triggers", "the state", "fuzzer", &err) == 0);
    CHECK(checkpoint_replace(&file, entry, &err) == 0 && checkpoint_append(&file, entry, &err) == 0);
    fuzz_read("triggers/state", &bytes);
    fuzz_apply_edits(edits, &bytes);
    fuzz_write("triggers/state", buffer_span(&bytes));
    if (checkpoint_load(&file, &entries, &err) > 0) {
        for (struct checkpoint_reader reader = { buffer_span(&entries), false }; reader.rest.len;)
            CHECK(span_equal(checkpoint_take_bytes(&reader), entry) && !reader.failed);
    } else {
        CHECK(edits.len > 0);
    }
    folder_close(&folder);
    buffer_release(&bytes);
    buffer_release(&entries);
}

void fuzz_trigger_state(struct span input)
{
    static struct rules *rules;
    struct span edits = fuzz_take_edits(&input);
    struct run run;

    if (!rules)
        rules = memory_require(load(span_of(EVERY_KIND_OF_RULE)));
    check_restart(rules, input);
    check_checkpoint(input, edits);
    start(&run, rules);
    feed(&run, input, FUZZ_NOW);
    restart(&run, rules, edits);
    finish(&run);
    release(&run);
}
