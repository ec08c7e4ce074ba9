#include "server/token_set.h"

#include "common/take.h"
#include "common/text.h"
#include "server/json_member.h"
#include "server/memory.h"

#include <errno.h>
#include <inttypes.h>

/* Where its line is in the text. Parsing that at each use is quick, and 10,000 agents take little memory. */
struct place {
    size_t start, len;
};

struct token_set {
    struct buffer text;
    int64_t stamp;
    struct string_table digests;
    struct place *places; /* for each digest */
    size_t capacity;
};

/* Returns whether the line is a token's or the last. */
static bool take_entry(struct token_set *set, struct span line)
{
    json_t *object = json_loadb(line.data, line.len, 0, NULL);
    const json_t *stamp = json_object_get(object, "stamp");
    const char *digest = json_text(object, "digest");
    bool is_sound = digest || json_is_integer(stamp);

    if (digest) {
        set->places = memory_grow(set->places, set->digests.count, &set->capacity, sizeof(*set->places));
        set->places[memory_intern(&set->digests, span_of(digest))] =
            (struct place){ (size_t)(line.data - buffer_data(&set->text)), line.len };
    }
    set->stamp = json_is_integer(stamp) ? json_integer_value(stamp) : -1;
    json_decref(object);
    return is_sound;
}

struct token_set *token_set_parse(struct span text, struct cms_error *err)
{
    struct token_set *set = memory_alloc(1, sizeof(*set));
    bool is_sound = true;
    struct span line;

    set->stamp = -1;
    buffer_add_span(&set->text, text);
    memory_require_buffer(&set->text);
    for (struct span rest = buffer_span(&set->text); is_sound && take_line(&rest, &line);)
        is_sound = take_entry(set, line);
    if (is_sound && set->stamp >= 0)
        return set;
    token_set_destroy(set);
    cms_error_set(err, EINVAL, "the list of tokens is damaged");
    return NULL;
}

void token_set_destroy(struct token_set *set)
{
    if (!set)
        return;
    buffer_release(&set->text);
    string_table_release(&set->digests);
    free(set->places);
    free(set);
}

struct span token_set_text(const struct token_set *set)
{
    return buffer_span(&set->text);
}

int64_t token_set_stamp(const struct token_set *set)
{
    return set->stamp;
}

size_t token_set_count(const struct token_set *set)
{
    return set->digests.count;
}

/* An agent's name includes its node, since a whole node set's tokens share theirs. */
static int read_holder(const json_t *token, int64_t now, struct identity *identity, struct cms_error *err)
{
    const json_t *expires = json_object_get(token, "expires");
    const char *node = json_text(token, "node");
    struct buffer name = { 0 };

    buffer_add_span(&name, span_of(json_text(token, "name")));
    if (node)
        buffer_printf(&name, "/%s", node);
    int result =
        expires && json_integer_value(expires) <= now
            ? cms_error_set(err, EACCES, "the token '%s' has expired", buffer_text(&name))
            : access_identify_holder(buffer_text(&name), json_text(token, "role"), node, identity, err);
    buffer_release(&name);
    return result;
}

int token_set_find(const struct token_set *set, const char *digest, int64_t now, struct identity *identity,
                   struct cms_error *err)
{
    int number = string_table_find(&set->digests, span_of(digest));

    if (number < 0)
        return cms_error_set(err, ENOENT, "the token is not known");
    const struct place *place = &set->places[number];
    json_t *token = memory_require(json_loadb(buffer_data(&set->text) + place->start, place->len, 0, NULL));
    int result = read_holder(token, now, identity, err);
    json_decref(token);
    errno = EACCES;
    return result;
}
