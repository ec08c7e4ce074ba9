/* table.h - uthash and utlist, as the engine uses them. */
#ifndef TRIGGERS_ENGINE_TABLE_H
#define TRIGGERS_ENGINE_TABLE_H

#include "server/memory.h"

#include <xxhash.h>

#define HASH_FUNCTION(bytes, len, hash) ((hash) = (unsigned)XXH3_64bits(bytes, len))
#define uthash_fatal(cause) memory_require(NULL)
#include <uthash.h>
#include <utlist.h>

#endif
