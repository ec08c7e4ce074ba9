#include "triggers/engine/window.h"

static size_t hit_size(const struct hit *hit)
{
    return sizeof(*hit) + hit->node.len + hit->value.len;
}

static struct sighting *take_sighting(struct window *window, struct hit *hit)
{
    struct sighting *sighting = hit->sighting;

    window->bytes -= sighting_size(sighting);
    hit->sighting = NULL;
    return sighting;
}

static void remove_hit(struct window *window, struct hit *hit)
{
    free(take_sighting(window, hit));
    if (hit->value.len && window->by_value)
        HASH_DEL(window->by_value, hit);
    DL_DELETE(window->hits, hit);
    window->count--;
    window->bytes -= hit_size(hit);
    free(hit);
}

static struct hit *copy_hit(const struct hit *hit)
{
    struct hit *copy = memory_require(malloc(hit_size(hit)));
    char *node = (char *)(copy + 1), *value = node + hit->node.len;

    *copy = *hit;
    copy->node.data = hit->node.len ? memcpy(node, hit->node.data, hit->node.len) : node;
    copy->value.data = hit->value.len ? memcpy(value, hit->value.data, hit->value.len) : value;
    return copy;
}

void window_add_hit(struct window *window, const struct hit *hit)
{
    struct hit *added = copy_hit(hit), *earlier;

    if (hit->value.len) {
        HASH_FIND(hh, window->by_value, hit->value.data, hit->value.len, earlier);
        HASH_ADD_KEYPTR(hh, window->by_value, added->value.data, added->value.len, added);
        if (earlier)
            remove_hit(window, earlier);
    }
    DL_APPEND(window->hits, added);
    window->bytes += hit_size(added) + sighting_size(added->sighting);
    if (++window->count <= FIRING_MAX_EVIDENCE)
        return;
    for (int i = 0; i < FIRING_MAX_EVIDENCE; i++)
        added = added->prev;
    free(take_sighting(window, added));
}

void window_expire(struct window *window, int64_t time)
{
    while (window->hits && window->hits->time <= time)
        remove_hit(window, window->hits);
}

void window_trim(struct window *window, size_t count)
{
    while (window->hits && window->count > count)
        remove_hit(window, window->hits);
}

void window_drain(struct window *window, struct alert *alert)
{
    for (struct hit *hit; (hit = window->hits); remove_hit(window, hit)) {
        if (hit->sighting)
            alert_add(alert, take_sighting(window, hit));
        else
            alert_count(alert, hit->node, hit->depth, hit->trusted);
    }
}
