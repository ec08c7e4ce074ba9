#include "logmgr/store/pair_map.h"

#include <pthread.h>

enum {
    CLASSES = 64,
    DIGITS_FROM = 26,
    SPACE = 36,
    OTHERS_FROM = 37
};

static uint8_t class_of[256];

/* Each letter and digit and the space has a class of its own, and all other bytes share the rest. */
static void number_classes(void)
{
    for (int byte = 0; byte < 256; byte++)
        class_of[byte] = (uint8_t)(OTHERS_FROM + byte % (CLASSES - OTHERS_FROM));
    for (int letter = 0; letter < DIGITS_FROM; letter++)
        class_of['a' + letter] = class_of['A' + letter] = (uint8_t)letter;
    for (int digit = 0; digit < 10; digit++)
        class_of['0' + digit] = (uint8_t)(DIGITS_FROM + digit);
    class_of[' '] = SPACE;
}

void pair_map_add(struct pair_map *map, struct span text)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const unsigned char *bytes = (const unsigned char *)text.data;
    uint8_t seen[CLASSES * CLASSES] = { 0 }; /* a byte for each: a store is quicker than setting a bit */

    pthread_once(&once, number_classes);
    size_t previous = text.len ? class_of[bytes[0]] : 0;
#pragma GCC unroll 4
    for (size_t i = 1; i < text.len; i++) {
        size_t current = class_of[bytes[i]];
        seen[previous * CLASSES + current] = 1;
        previous = current;
    }
    for (size_t pair = 0; pair < sizeof(seen); pair++)
        map->bits[pair / 8] |= (uint8_t)(seen[pair] << pair % 8);
}

bool pair_map_holds(const struct pair_map *map, const struct pair_map *wanted)
{
    uint8_t missing = 0;

    for (size_t i = 0; i < sizeof(map->bits); i++)
        missing |= wanted->bits[i] & ~map->bits[i];
    return !missing;
}
