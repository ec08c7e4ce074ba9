#include "server/metrics.h"

#include "server/memory.h"

#include <ctype.h>

/* The texts that tell the items of a list apart. Others, such as a state, would start a new series whenever
 * they changed. */
static const char *const label_keys[] = { "daemon", "version", "type", "name", "address" };

/* The format wants a metric's samples side by side, so they are first gathered as {PATH: {LABELS: VALUE}}. */
static void add_sample(json_t *metrics, const char *path, const char *labels, double value)
{
    if (!json_object_get(metrics, path))
        json_object_set_new(metrics, path, json_object());
    json_object_set_new(json_object_get(metrics, path), labels, json_real(value));
}

static void add_label(struct buffer *labels, const char *key, const char *value)
{
    buffer_printf(labels, "%s%s=\"", buffer_len(labels) ? "," : "", key);
    for (; *value; value++) {
        if (strchr("\\\"\n", *value))
            buffer_add_char(labels, '\\');
        buffer_add_char(labels, *value == '\n' ? 'n' : *value);
    }
    buffer_add_char(labels, '"');
}

static void add_labels(struct buffer *labels, const json_t *item)
{
    for (size_t i = 0; i < ARRAY_SIZE(label_keys); i++)
        if (json_is_string(json_object_get(item, label_keys[i])))
            add_label(labels, label_keys[i], json_string_value(json_object_get(item, label_keys[i])));
}

static void gather(json_t *metrics, const char *path, const char *labels, json_t *value);

static void gather_members(json_t *metrics, const char *path, const char *labels, json_t *object)
{
    struct buffer inner = { 0 };
    const char *key;
    json_t *member;

    json_object_foreach (object, key, member) {
        buffer_clear(&inner);
        buffer_printf(&inner, "%s%s%s", path, *path ? "." : "", key);
        gather(metrics, buffer_text(&inner), labels, member);
    }
    buffer_release(&inner);
}

static void gather_items(json_t *metrics, const char *path, json_t *list)
{
    struct buffer labels = { 0 };

    for (size_t i = 0; i < json_array_size(list); i++) {
        buffer_clear(&labels);
        add_labels(&labels, json_array_get(list, i));
        gather_members(metrics, path, buffer_text(&labels), json_array_get(list, i));
    }
    buffer_release(&labels);
}

static void gather(json_t *metrics, const char *path, const char *labels, json_t *value)
{
    if (json_is_number(value))
        add_sample(metrics, path, labels, json_number_value(value));
    else if (json_is_boolean(value))
        add_sample(metrics, path, labels, json_is_true(value));
    else if (json_is_object(value))
        gather_members(metrics, path, labels, value);
    else if (json_is_array(value))
        add_sample(metrics, path, labels, (double)json_array_size(value));
    if (json_is_array(value) && !*labels)
        gather_items(metrics, path, value);
}

static void add_name(struct buffer *out, const char *path)
{
    buffer_add_text(out, "cms_");
    for (; *path; path++)
        buffer_add_char(out, isalnum((unsigned char)*path) ? *path : '_');
}

static void add_metric(struct buffer *out, const char *path, json_t *samples)
{
    const char *labels;
    json_t *value;

    buffer_add_text(out, "# HELP ");
    add_name(out, path);
    buffer_printf(out, " .%s in cms status --json\n", path);
    json_object_foreach (samples, labels, value) {
        add_name(out, path);
        if (*labels)
            buffer_printf(out, "{%s}", labels);
        buffer_printf(out, " %.15g\n", json_real_value(value));
    }
}

void metrics_add(struct buffer *out, json_t *status)
{
    json_t *metrics = memory_require(json_object()), *samples;
    struct buffer labels = { 0 };
    const char *path;

    add_labels(&labels, status);
    buffer_printf(out, "# HELP cms_info The daemon and its version\ncms_info{%s} 1\n", buffer_text(&labels));
    gather(metrics, "", "", status);
    json_object_foreach (metrics, path, samples)
        add_metric(out, path, samples);
    json_decref(metrics);
    buffer_release(&labels);
}
