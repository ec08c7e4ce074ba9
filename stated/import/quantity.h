/* quantity.h - memory sizes and clock speeds as people type them: "512 GB", "2,45 GHz", "524,288", "17.0".
 */
#ifndef STATED_IMPORT_QUANTITY_H
#define STATED_IMPORT_QUANTITY_H

#include "common/span.h"

#include <stdint.h>

enum quantity {
    QUANTITY_NONE,
    QUANTITY_SIZE,  /* in MB, of 1024 x 1024 bytes */
    QUANTITY_SPEED, /* in MHz */
    QUANTITY_NUMBER /* whole, and without a unit */
};

/* How many MB or MHz a unit such as GiB or MT/s is, in any letter case; 0 if it is not one of this kind. */
double quantity_unit(enum quantity kind, struct span unit);

/* unit is the column's, or 0. decimal_mark decides whether 1,500 and 1.500 are thousands, where both could
 * be. Returns NULL, or the cause of failure as the rest of a sentence about the value. */
const char *quantity_read(enum quantity kind, struct span text, double unit, char decimal_mark,
                          int64_t *value);

#endif
