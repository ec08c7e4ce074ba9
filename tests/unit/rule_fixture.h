/* rule_fixture.h - an engine on a small cluster, whose firings and notices become a transcript. */
#ifndef TESTS_UNIT_RULE_FIXTURE_H
#define TESTS_UNIT_RULE_FIXTURE_H

#include "workdir.h"

#include "common/clock.h"
#include "common/fields.h"
#include "common/record_json.h"
#include "triggers/replay/cluster.h"

#include <inttypes.h>

#define START (INT64_C(1893974400) * USEC_PER_SEC) /* 2030-01-07, a Monday */

enum {
    NODE_COUNT = 40 /* n0 to n39, eight in a chassis */
};

struct rig {
    enum engine_mode mode;
    struct rules *rules;
    struct cluster *cluster;
    struct inventory *inventory;
    struct engine_world world;
    struct engine *engine;
    int64_t jolt, rewound;    /* the clock is set back by jolt before each step, and by rewound so far */
    struct buffer transcript; /* "SECOND RULE NODES[ xCOUNT][ stepN][ recovered][ gatheredN]; " */
    struct buffer records;    /* every firing and notice in full */
    struct buffer does;       /* the actions of the last firing */
};

static inline void rig_fire(const struct firing *firing, void *context)
{
    struct rig *rig = context;
    struct buffer *out = &rig->transcript;
    struct record_scratch scratch = { 0 };
    struct record record;

    buffer_printf(out, "%" PRId64 " %s ", (firing->time + rig->rewound - START) / USEC_PER_SEC,
                  firing->rule->name);
    buffer_add_span(out, firing->nodes.len ? firing->nodes : span_of("-"));
    if (firing->count > 1)
        buffer_printf(out, " x%" PRIu64, firing->count);
    if (firing->step)
        buffer_printf(out, " step%u", firing->step);
    buffer_add_text(out, firing->is_recovery ? " recovered" : "");
    if (firing->gathered)
        buffer_printf(out, " gathered%" PRIu64, firing->gathered);
    buffer_add_text(out, "; ");
    firing_to_record(firing, &record, &scratch);
    record_add_json_line(&rig->records, &record);
    buffer_clear(&rig->does);
    fields_get(record.fields, span_of("actions"), &rig->does);
    record_scratch_release(&scratch);
}

static inline void rig_notice(const struct record *record, void *context)
{
    struct rig *rig = context;

    buffer_printf(&rig->transcript, "%" PRId64 " %.*s; ",
                  (record->time + rig->rewound - START) / USEC_PER_SEC, (int)record->type.len,
                  record->type.data);
    record_add_json_line(&rig->records, record);
}

/* text is the inside of the list of triggers. */
static inline struct rules *load_rules(const char *text, struct cms_error *err)
{
    struct buffer file = { 0 };

    buffer_printf(&file, "triggers = (%s\n);\n", text);
    workdir_write("rules.conf", buffer_span(&file));
    buffer_release(&file);
    return rules_load((const char *[]){ "rules.conf" }, 1, err);
}

static inline void rig_create_engine(struct rig *rig, const char *text)
{
    struct cms_error err;

    if (text && !(rig->rules = load_rules(text, &err)))
        fail_msg("%s in %s", err.text, text);
    rig->engine = engine_create(rig->rules, rig->mode, &rig->world);
    engine_use_inventory(rig->engine, rig->inventory);
}

/* The replay's cluster keeps the states. It leaves its made-up nodes out of the site's cap, so this counts.
 */
static inline struct node_facts rig_node(size_t node, void *context)
{
    struct node_facts facts = cluster_world(context).node(node, context);

    facts.is_out = facts.state >= NODE_DRAIN;
    return facts;
}

static inline size_t rig_nodes_out(void *context)
{
    size_t count = 0;

    for (size_t node = 0; node < NODE_COUNT; node++)
        count += rig_node(node, context).is_out;
    return count;
}

static inline void rig_start(struct rig *rig, enum engine_mode mode, const char *text)
{
    *rig = (struct rig){ .mode = mode, .inventory = inventory_create() };
    rig->cluster = cluster_create(NODE_UP, (struct audience){ rig_fire, rig_notice, rig });
    for (int i = 0; i < NODE_COUNT; i++) {
        char name[16], cname[32];
        snprintf(name, sizeof(name), "n%d", i);
        snprintf(cname, sizeof(cname), "c%d-0c0s%dn%d", i / 8, i % 8 / 4, i % 4);
        struct node_names names = { .name = span_of(name), .cname = span_of(cname), .nid = -1 };
        assert_int_equal(inventory_add(rig->inventory, &names, NULL), i);
        cluster_invent(rig->cluster, names.name, i ? "compute" : "service");
    }
    rig->world = cluster_world(rig->cluster);
    rig->world.node = rig_node;
    rig->world.nodes_out = rig_nodes_out;
    rig_create_engine(rig, text);
    engine_advance(rig->engine, START);
}

static inline void rig_stop(struct rig *rig)
{
    engine_destroy(rig->engine);
    rules_destroy(rig->rules);
    cluster_destroy(rig->cluster);
    inventory_destroy(rig->inventory);
    buffer_release(&rig->transcript);
    buffer_release(&rig->records);
    buffer_release(&rig->does);
}

/* With NULL, a restart with the same rules. */
static inline void rig_reload(struct rig *rig, const char *text)
{
    struct buffer saved = { 0 };

    engine_save(rig->engine, &saved);
    engine_destroy(rig->engine);
    if (text)
        rules_destroy(rig->rules);
    rig_create_engine(rig, text);
    assert_int_equal(engine_restore(rig->engine, buffer_span(&saved), NULL), 0);
    buffer_release(&saved);
}

static inline struct record line_at(int64_t second, const char *host, const char *message)
{
    struct record record = RECORD_INIT;

    record.time = record.received = START + second * USEC_PER_SEC;
    record.host = span_of(host);
    record.message = span_of(message);
    record.trusted = true;
    return record;
}

static inline void rig_jolt(struct rig *rig)
{
    if (rig->jolt)
        engine_rewind(rig->engine, rig->jolt);
    rig->rewound += rig->jolt;
}

static inline void rig_feed(struct rig *rig, struct record record)
{
    rig_jolt(rig);
    record.time -= rig->rewound;
    record.received -= rig->rewound;
    engine_feed(rig->engine, &record, record.received);
}

static inline void rig_advance(struct rig *rig, int64_t second)
{
    rig_jolt(rig);
    engine_advance(rig->engine, START + second * USEC_PER_SEC - rig->rewound);
}

#endif
