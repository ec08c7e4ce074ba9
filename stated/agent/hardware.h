/* hardware.h - what a node consists of, by /proc and /sys. */
#ifndef AGENT_HARDWARE_H
#define AGENT_HARDWARE_H

#include <jansson.h>

/* root is a descriptor of the folder that holds proc and sys. Returns an object of the node's attributes, as
 * strings. One that cannot be told is left out, and an empty one is to be removed. */
json_t *hardware_survey(int root);

#endif
