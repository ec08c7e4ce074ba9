/* template.h - the names of a record's and a firing's values, and texts that hold them as ${name}.
 * Ownership: what is read lives as long as the setting's file. Threads: only read afterwards. */
#ifndef TRIGGERS_LANGUAGE_TEMPLATE_H
#define TRIGGERS_LANGUAGE_TEMPLATE_H

#include "common/config.h"
#include "common/record.h"
#include "common/string_table.h"

enum value_kind {
    /* Of a record: */
    VALUE_PART,
    VALUE_FIELD,
    VALUE_CAPTURE,
    VALUE_SOURCE,
    VALUE_SEVERITY,
    VALUE_FACILITY,
    VALUE_NODE,
    VALUE_CNAME,
    VALUE_CABINET,
    VALUE_CHASSIS,
    VALUE_SLOT,
    /* Of a firing: */
    VALUE_TRIGGER,
    VALUE_TIME,
    VALUE_KEY,
    VALUE_COUNT,
    VALUE_NODES,
    VALUE_NODE_COUNT,
    VALUE_STEP,
    VALUE_EVIDENCE,
};

struct value_name {
    enum value_kind kind;
    enum record_part part;
    struct span key; /* of a field or capture */
    bool of_first;   /* the firing's first record, instead of its last */
};

struct value_names {
    const struct value_name *items;
    size_t count;
};

/* Where a name is written, and what it may stand for there. */
struct value_scope {
    const config_setting_t *setting;
    const struct string_table *captures;
    bool has_firing;
};

/* A capture hides a built-in value of its name. The name borrows from text. */
int value_name_read(struct value_name *name, struct span text, const struct value_scope *scope,
                    struct cms_error *err);
int value_names_read(struct value_names *names, struct config_texts texts, const struct value_scope *scope,
                     struct cms_error *err);

/* How a value is written, so that it cannot be taken for the syntax around it. */
enum template_quoting {
    QUOTE_TEXT, /* UTF-8 without NULs */
    QUOTE_LINE, /* and without control characters */
    QUOTE_JSON, /* the inside of a string */
    QUOTE_URL,
};

struct template;

const struct template *template_read(const char *text, enum template_quoting quoting,
                                     const struct value_scope *scope, struct cms_error *err);
/* The scope's setting as JSON, each of whose strings is a template. */
const struct template *template_read_json(const struct value_scope *scope, struct cms_error *err);

bool template_has_values(const struct template *template);
/* The text before the first value. */
struct span template_prefix(const struct template *template);

/* add_value appends a value's bytes, which are quoted and never expanded again. */
typedef void template_value_fn(struct buffer *out, const struct value_name *name, const void *context);
void template_expand(const struct template *template, template_value_fn *add_value, const void *context,
                     struct buffer *out);

#endif
