#include "triggers/language/template.h"

#include "common/take.h"
#include "common/text.h"
#include "common/words.h"
#include "server/memory.h"

/* A value, and where it goes in the template's own text. */
struct gap {
    size_t offset;
    struct value_name name;
};

struct template
{
    enum template_quoting quoting;
    struct span text;
    const struct gap *gaps;
    size_t gap_count;
};

struct draft {
    enum template_quoting quoting;
    const struct value_scope *scope;
    struct buffer text, gaps;
};

static void add_json_inside(struct buffer *out, struct span bytes)
{
    struct buffer quoted = { 0 };

    text_add_json(&quoted, bytes);
    memory_require_buffer(&quoted);
    buffer_add(out, buffer_data(&quoted) + 1, buffer_len(&quoted) - 2);
    buffer_release(&quoted);
}

/* A dot stays, except in a value of nothing else, which in a path would step out of its folder. */
static void add_url_part(struct buffer *out, struct span bytes)
{
    bool keeps_dots = !span_is(bytes, ".") && !span_is(bytes, "..");

    for (size_t i = 0; i < bytes.len; i++) {
        char c = bytes.data[i];
        if (is_word_char(c) || c == '-' || (c == '.' && keeps_dots))
            buffer_add_char(out, c);
        else
            buffer_printf(out, "%%%02X", (unsigned char)c);
    }
}

static void (*const quoters[])(struct buffer *out, struct span bytes) = {
    [QUOTE_TEXT] = text_add_clean,
    [QUOTE_LINE] = text_add_printable,
    [QUOTE_JSON] = add_json_inside,
    [QUOTE_URL] = add_url_part,
};

static void draft_add_literal(struct draft *draft, struct span text)
{
    if (draft->quoting == QUOTE_URL)
        buffer_add_span(&draft->text, text);
    else
        quoters[draft->quoting](&draft->text, text);
}

static int draft_take_value(struct draft *draft, struct span *rest, struct cms_error *err)
{
    struct gap gap = { .offset = buffer_len(&draft->text) };
    struct span name = take_until(rest, '}');

    if (!take_char(rest, '}'))
        return config_fail(draft->scope->setting, err, "'${%.*s' lacks its '}'", (int)text_cut(name, 40).len,
                           name.data);
    if (value_name_read(&gap.name, name, draft->scope, err) < 0)
        return -1;
    buffer_add(&draft->gaps, &gap, sizeof(gap));
    return 0;
}

static int draft_add(struct draft *draft, const char *text, struct cms_error *err)
{
    for (struct span rest = span_of(text); rest.len;) {
        draft_add_literal(draft, take_until(&rest, '$'));
        if (take_text(&rest, "$${"))
            buffer_add_text(&draft->text, "${");
        else if (!take_text(&rest, "${"))
            buffer_add_span(&draft->text, take_bytes(&rest, rest.len > 0));
        else if (draft_take_value(draft, &rest, err) < 0)
            return -1;
    }
    return 0;
}

static int draft_add_string(struct draft *draft, const config_setting_t *setting, struct cms_error *err)
{
    const struct value_scope *outer = draft->scope;
    struct value_scope scope = *outer;

    scope.setting = setting;
    draft->scope = &scope;
    buffer_add_char(&draft->text, '"');
    int status = draft_add(draft, config_setting_get_string(setting), err);
    buffer_add_char(&draft->text, '"');
    draft->scope = outer;
    return status;
}

static int draft_add_json(struct draft *draft, const config_setting_t *setting, struct cms_error *err)
{
    struct buffer *out = &draft->text;

    if (config_setting_type(setting) == CONFIG_TYPE_STRING)
        return draft_add_string(draft, setting, err);
    if (config_setting_type(setting) == CONFIG_TYPE_BOOL)
        buffer_add_text(out, config_setting_get_bool(setting) ? "true" : "false");
    else if (config_setting_type(setting) == CONFIG_TYPE_FLOAT)
        buffer_printf(out, "%.15g", config_setting_get_float(setting));
    else if (config_setting_is_number(setting))
        buffer_printf(out, "%lld", config_setting_get_int64(setting));
    if (!config_setting_is_aggregate(setting))
        return 0;

    buffer_add_char(out, config_setting_is_group(setting) ? '{' : '[');
    for (int i = 0; i < config_setting_length(setting); i++) {
        const config_setting_t *item = config_setting_get_elem(setting, i);
        buffer_add_text(out, i ? "," : "");
        if (config_setting_is_group(setting))
            buffer_printf(out, "\"%s\":", config_setting_name(item));
        if (draft_add_json(draft, item, err) < 0)
            return -1;
    }
    buffer_add_char(out, config_setting_is_group(setting) ? '}' : ']');
    return 0;
}

static void *keep(const struct draft *draft, const void *bytes, size_t len)
{
    void *copy = memory_require(config_alloc(draft->scope->setting, len + 1, 1, NULL));

    return len ? memcpy(copy, bytes, len) : copy;
}

static const struct template *draft_finish(struct draft *draft, int status)
{
    memory_require_buffer(&draft->text);
    memory_require_buffer(&draft->gaps);

    struct span text = buffer_span(&draft->text), gaps = buffer_span(&draft->gaps);
    struct template template = { draft->quoting, span_make(keep(draft, text.data, text.len), text.len),
                                 keep(draft, gaps.data, gaps.len), gaps.len / sizeof(struct gap) };
    buffer_release(&draft->text);
    buffer_release(&draft->gaps);
    return status < 0 ? NULL : keep(draft, &template, sizeof(template));
}

const struct template *template_read(const char *text, enum template_quoting quoting,
                                     const struct value_scope *scope, struct cms_error *err)
{
    struct draft draft = { .quoting = quoting, .scope = scope };

    return draft_finish(&draft, draft_add(&draft, text, err));
}

const struct template *template_read_json(const struct value_scope *scope, struct cms_error *err)
{
    struct draft draft = { .quoting = QUOTE_JSON, .scope = scope };

    return draft_finish(&draft, draft_add_json(&draft, scope->setting, err));
}

bool template_has_values(const struct template *template)
{
    return template->gap_count > 0;
}

struct span template_prefix(const struct template *template)
{
    return span_make(template->text.data,
                     template->gap_count ? template->gaps[0].offset : template->text.len);
}

void template_expand(const struct template *template, template_value_fn *add_value, const void *context,
                     struct buffer *out)
{
    struct buffer value = { 0 };
    size_t done = 0;

    for (const struct gap *gap = template->gaps; gap < template->gaps + template->gap_count; gap++) {
        buffer_add(out, template->text.data + done, gap->offset - done);
        done = gap->offset;
        buffer_clear(&value);
        add_value(&value, &gap->name, context);
        memory_require_buffer(&value);
        quoters[template->quoting](out, buffer_span(&value));
    }
    buffer_add_span(out, span_after(template->text, done));
    buffer_release(&value);
}
