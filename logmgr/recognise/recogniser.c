#include "logmgr/recognise/recogniser.h"

#include "common/ascii.h"
#include "common/take.h"
#include "server/literals.h"
#include "server/memory.h"

#include <sys/param.h>

enum {
    SUBJECT_MAX = 2048, /* twice the kernel's longest line */
    REGEX_STEPS = 10000,
};

struct entry {
    struct recogniser recogniser;
    const char *regex;
    const config_setting_t *fields;
    bool failure;
};

#define KEY(key, member, its_kind) .name = #key, .kind = (its_kind), .offset = offsetof(struct entry, member)

static const struct config_key keys[] = {
    { KEY(name, recogniser.name, SETTING_TEXT), .required = true },
    { KEY(enabled, recogniser.enabled, SETTING_BOOL) },
    { KEY(type, recogniser.type, SETTING_TEXT) },
    { KEY(programs, recogniser.programs, SETTING_TEXTS) },
    { KEY(text, recogniser.text, SETTING_TEXTS) },
    { KEY(regex, regex, SETTING_TEXT) },
    { KEY(fields, fields, SETTING_GROUP) },
    { KEY(failure, failure, SETTING_BOOL) },
    { KEY(examples, recogniser.examples, SETTING_TEXTS) },
    { KEY(counterexamples, recogniser.counterexamples, SETTING_TEXTS) },
};

struct regex_scratch *recogniser_scratch_create(void)
{
    struct regex_scratch *scratch = memory_require(regex_scratch_create());

    regex_scratch_limit(scratch, REGEX_STEPS);
    return scratch;
}

struct span recogniser_subject(struct span message)
{
    return span_make(message.data, MIN(message.len, (size_t)SUBJECT_MAX));
}

static bool is_type_char(char c)
{
    return ascii_is_alnum(c) || ascii_is_one_of(c, "._-");
}

static int check_basics(const struct recogniser *recogniser, const config_setting_t *group,
                        struct cms_error *err)
{
    struct span type = span_of(recogniser->type);

    if (!span_consists_of(type, is_type_char) || type.len > RECORD_NAME_MAX)
        return config_fail(config_locate(group, "type"), err,
                           "recogniser '%s' needs a type of letters, digits and ._-, such as \"site.fan\"",
                           recogniser->name);
    if (!recogniser->text.count)
        return config_fail(group, err, "recogniser '%s' needs a text that its lines hold", recogniser->name);
    for (size_t i = 0; i < recogniser->text.count; i++)
        if (strlen(recogniser->text.items[i]) < LITERAL_LEN_MIN)
            return config_fail(config_locate(group, "text"), err,
                               "text '%s' is too short: give at least %d bytes", recogniser->text.items[i],
                               LITERAL_LEN_MIN);
    return 0;
}

/* Groups of one name are alternatives, but a fixed field has no other. */
static int add_field(struct recogniser *recogniser, struct recogniser_field field,
                     const config_setting_t *place, struct cms_error *err)
{
    for (size_t i = 0; !field.group && i < recogniser->field_count; i++)
        if (span_equal(recogniser->fields[i].key, field.key))
            return config_fail(place, err, "field '%s' is set in two ways", field.key.data);
    recogniser->fields = memory_resize(recogniser->fields, recogniser->field_count + 1, sizeof(field));
    recogniser->fields[recogniser->field_count++] = field;
    return 0;
}

static int read_regex(struct entry *entry, const config_setting_t *place, struct cms_error *err)
{
    struct recogniser *recogniser = &entry->recogniser;
    struct cms_error cause;
    const char *name;
    unsigned group;

    if (!entry->regex)
        return 0;
    if (!(recogniser->regex = regex_create(span_of(entry->regex), false, &cause)))
        return config_fail(place, err, "%s", cause.text);
    for (size_t i = 0; (name = regex_group_name(recogniser->regex, i, &group)); i++) {
        if (group > REGEX_GROUPS_MAX)
            return config_fail(place, err,
                               "the regex has over %d groups; write (?:...) for those without a name",
                               REGEX_GROUPS_MAX);
        add_field(recogniser, (struct recogniser_field){ .key = span_of(name), .group = group }, place, err);
    }
    return 0;
}

static int read_fixed_fields(struct entry *entry, const config_setting_t *group, struct cms_error *err)
{
    struct recogniser_field failure = { span_of("failure"), span_of("true"), 0 };

    for (int i = 0; entry->fields && i < config_setting_length(entry->fields); i++) {
        const config_setting_t *member = config_setting_get_elem(entry->fields, (unsigned)i);
        const char *key = config_setting_name(member), *value = config_setting_get_string(member);
        if (!value)
            return config_fail(member, err, "field '%s' must be a string in quotes", key);
        if (add_field(&entry->recogniser, (struct recogniser_field){ span_of(key), span_of(value), 0 },
                      member, err) < 0)
            return -1;
    }
    return entry->failure ? add_field(&entry->recogniser, failure, config_locate(group, "failure"), err) : 0;
}

/* Why a message is not recognised, or NULL if it is. */
static const char *find_misfit(const struct recogniser *recogniser, const char *message)
{
    struct span subject = recogniser_subject(span_of(message));
    bool has_text = false;

    for (size_t i = 0; subject.len && i < recogniser->text.count; i++)
        has_text |= memmem(subject.data, subject.len, recogniser->text.items[i],
                           strlen(recogniser->text.items[i])) != NULL;
    if (!has_text || !recogniser->regex)
        return has_text ? NULL : "it lacks the text";
    struct regex_scratch *scratch = recogniser_scratch_create();
    enum regex_result result = regex_match(recogniser->regex, subject, scratch);
    regex_scratch_destroy(scratch);
    return result == REGEX_MATCH      ? NULL
           : result == REGEX_NO_MATCH ? "the regex does not match"
                                      : "the regex takes too much work";
}

static int run_examples(const struct recogniser *recogniser, const config_setting_t *group,
                        struct cms_error *err)
{
    for (size_t i = 0; i < recogniser->examples.count; i++) {
        const char *misfit = find_misfit(recogniser, recogniser->examples.items[i]);
        if (misfit)
            return config_fail(config_locate(group, "examples"), err,
                               "recogniser '%s' misses its example '%.60s': %s", recogniser->name,
                               recogniser->examples.items[i], misfit);
    }
    for (size_t i = 0; i < recogniser->counterexamples.count; i++)
        if (!find_misfit(recogniser, recogniser->counterexamples.items[i]))
            return config_fail(config_locate(group, "counterexamples"), err,
                               "recogniser '%s' matches its counterexample '%.60s'", recogniser->name,
                               recogniser->counterexamples.items[i]);
    return 0;
}

int recogniser_read(struct recogniser *recogniser, const config_setting_t *group, struct cms_error *err)
{
    struct entry entry = { .recogniser.enabled = true };

    if (config_read_group(group, keys, ARRAY_SIZE(keys), &entry, err) < 0)
        return -1;
    if (entry.recogniser.enabled &&
        (check_basics(&entry.recogniser, group, err) < 0 ||
         read_regex(&entry, config_locate(group, "regex"), err) < 0 ||
         read_fixed_fields(&entry, group, err) < 0 || run_examples(&entry.recogniser, group, err) < 0)) {
        recogniser_release(&entry.recogniser);
        return -1;
    }
    *recogniser = entry.recogniser;
    return 0;
}

void recogniser_release(struct recogniser *recogniser)
{
    regex_destroy(recogniser->regex);
    free(recogniser->fields);
}

static bool takes_program(const struct recogniser *recogniser, struct span program)
{
    for (size_t i = 0; i < recogniser->programs.count; i++)
        if (span_is(program, recogniser->programs.items[i]))
            return true;
    return !recogniser->programs.count;
}

bool recogniser_apply(const struct recogniser *recogniser, struct finding *finding,
                      struct regex_scratch *scratch)
{
    struct record *record = finding->record;
    struct span subject = recogniser_subject(record->message), last_key = { 0 };

    if (!takes_program(recogniser, record->program) ||
        (recogniser->regex && regex_match(recogniser->regex, subject, scratch) != REGEX_MATCH))
        return false;
    finding_begin(finding, recogniser->type, NULL);
    for (size_t i = 0; i < recogniser->field_count; i++) {
        const struct recogniser_field *field = &recogniser->fields[i];
        struct span value = field->group ? regex_captured(scratch, subject, field->group) : field->value;
        if (!value.len || span_equal(field->key, last_key))
            continue;
        last_key = field->key;
        if (!span_is(field->key, "job"))
            finding_add_field(finding, field->key, value);
        else if (!record->job.len)
            record->job = value;
    }
    return true;
}
