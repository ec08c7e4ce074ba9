#include "logmgr/recognise/recognisers.h"

#include "server/literals.h"
#include "server/memory.h"

#include <errno.h>
#include <stdatomic.h>

static const char built_in[] = {
#include "recognisers.inc"
    0
};

struct recognisers {
    atomic_size_t holders;
    struct config_file **files;
    size_t file_count;
    struct recogniser *list;
    size_t count, capacity;
    struct literals *texts;
};

static struct recogniser *find(const struct recognisers *set, const char *name)
{
    for (size_t i = 0; i < set->count; i++)
        if (strcmp(set->list[i].name, name) == 0)
            return &set->list[i];
    return NULL;
}

static void insert(struct recognisers *set, size_t index, const struct recogniser *recogniser)
{
    set->list = memory_grow(set->list, set->count, &set->capacity, sizeof(*set->list));
    memmove(set->list + index + 1, set->list + index, (set->count++ - index) * sizeof(*set->list));
    set->list[index] = *recogniser;
}

static bool is_named_earlier(const config_setting_t *group, const char *name)
{
    const char *other;

    for (int i = 0; i < config_setting_index(group); i++)
        if (config_setting_lookup_string(config_setting_get_elem(config_setting_parent(group), (unsigned)i),
                                         "name", &other) &&
            strcmp(other, name) == 0)
            return true;
    return false;
}

/* One with a known name takes that one's place. New ones go before those of earlier files, which lets a site
 * single out some of the lines that a built-in one would take. */
static int add_entry(struct recognisers *set, const config_setting_t *group, size_t *new_count,
                     struct cms_error *err)
{
    struct recogniser recogniser;

    if (recogniser_read(&recogniser, group, err) < 0)
        return -1;
    struct recogniser *old = find(set, recogniser.name);
    if (old ? is_named_earlier(group, recogniser.name) : !recogniser.enabled && !recogniser.type) {
        recogniser_release(&recogniser);
        return config_fail(group, err, "%s '%s'",
                           old ? "this file already has a recogniser named"
                               : "there is no recogniser to disable named",
                           recogniser.name);
    }
    if (old) {
        recogniser_release(old);
        *old = recogniser;
    } else {
        insert(set, (*new_count)++, &recogniser);
    }
    return 0;
}

/* The set takes the file, which is NULL if it could not be read. */
static int add_file(struct recognisers *set, struct config_file *file, struct cms_error *err)
{
    static const struct config_key key = { .name = "recognisers", .kind = SETTING_GROUPS };
    const config_setting_t *groups = NULL;
    size_t new_count = 0;

    if (!file)
        return -1;
    set->files[set->file_count++] = file;
    if (config_read_group(config_file_root(file), &key, 1, (void *)&groups, err) < 0)
        return -1;
    for (int i = 0; groups && i < config_setting_length(groups); i++)
        if (add_entry(set, config_setting_get_elem(groups, (unsigned)i), &new_count, err) < 0)
            return -1;
    return 0;
}

static struct config_file *load_site_file(const config_setting_t *place, const char *name,
                                          struct cms_error *err)
{
    struct buffer path = { 0 };
    struct cms_error cause;

    if (name[0] != '/')
        buffer_printf(&path, "%s/", config_folder(place));
    buffer_add_text(&path, name);
    struct config_file *file = config_file_load(buffer_text(&path), &cause);
    if (!file && errno == EINVAL) /* it has its own file and line */
        cms_error_set(err, EINVAL, "%s", cause.text);
    else if (!file)
        config_fail(place, err, "%s", cause.text);
    buffer_release(&path);
    return file;
}

static void index_texts(struct recognisers *set)
{
    struct literal *list = NULL;
    size_t count = 0, capacity = 0;

    for (uint32_t owner = 0; owner < set->count; owner++) {
        const struct recogniser *recogniser = &set->list[owner];
        for (size_t i = 0; recogniser->enabled && i < recogniser->text.count; i++) {
            list = memory_grow(list, count, &capacity, sizeof(*list));
            list[count++] = (struct literal){ span_of(recogniser->text.items[i]), owner };
        }
    }
    set->texts = literals_create(list, count);
    free(list);
}

struct recognisers *recognisers_load(const config_setting_t *place, struct config_texts files,
                                     struct cms_error *err)
{
    struct recognisers *set = memory_alloc(1, sizeof(*set));

    atomic_init(&set->holders, 1);
    set->files = (struct config_file **)memory_alloc(files.count + 1, sizeof(struct config_file *));
    int result = add_file(set, config_file_parse("built-in recognisers.conf", built_in, err), err);
    for (size_t i = 0; result == 0 && i < files.count; i++)
        result = add_file(set, load_site_file(place, files.items[i], err), err);
    if (result < 0) {
        recognisers_drop(set);
        return NULL;
    }
    index_texts(set);
    return set;
}

struct recognisers *recognisers_hold(struct recognisers *set)
{
    if (set)
        atomic_fetch_add(&set->holders, 1);
    return set;
}

void recognisers_drop(struct recognisers *set)
{
    if (!set || atomic_fetch_sub(&set->holders, 1) > 1)
        return;
    literals_destroy(set->texts);
    for (size_t i = 0; i < set->count; i++)
        recogniser_release(&set->list[i]);
    for (size_t i = 0; i < set->file_count; i++)
        config_file_destroy(set->files[i]);
    free(set->list);
    free((void *)set->files);
    free(set);
}

const struct recogniser *recognisers_get(const struct recognisers *set, size_t index)
{
    return index < set->count ? &set->list[index] : NULL;
}

bool recognisers_apply(const struct recognisers *set, struct finding *finding, struct regex_scratch **scratch)
{
    struct span subject = recogniser_subject(finding->record->message);

    for (uint32_t next = 0; (next = literals_find(set->texts, subject, next)) != LITERALS_NO_OWNER; next++) {
        if (!*scratch)
            *scratch = recogniser_scratch_create();
        if (recogniser_apply(&set->list[next], finding, *scratch))
            return true;
    }
    return false;
}
