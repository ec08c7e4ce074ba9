#include "server/json_clean.h"

#include "common/text.h"
#include "server/memory.h"

json_t *json_clean_string(struct span bytes)
{
    struct buffer clean = { 0 };

    text_add_clean(&clean, bytes);
    memory_require_buffer(&clean);
    json_t *string = memory_require(json_string(buffer_text(&clean)));
    buffer_release(&clean);
    return string;
}
