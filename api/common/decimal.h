/* decimal.h - measured numbers as text. They need the C locale's decimal point. */
#ifndef COMMON_DECIMAL_H
#define COMMON_DECIMAL_H

#include "common/buffer.h"

/* Takes a finite number such as 5, -0.25 or 1e6 off the front. Hexadecimal, "inf" and "nan" are none. */
bool decimal_take(struct span *rest, double *number);
/* The same for a text that holds nothing else but white space. */
bool decimal_parse(struct span text, double *number);

/* A whole number in full, any other to six digits. If it is finite, this is JSON too. */
void decimal_add(struct buffer *out, double number);
/* For people: "5040 RPM", "93.5%", "1.2 GiB" for the unit B, and nothing for a counter's unit c. */
void decimal_add_measure(struct buffer *out, double number, const char *unit);

#endif
