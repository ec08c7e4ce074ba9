/* agent.h - the agent that the open stack may run for this machine. It does so if it has AGENT_CONFIG. */
#ifndef CLI_STACK_AGENT_H
#define CLI_STACK_AGENT_H

#include "cli/stack/stack.h"

/* Not agent.conf, which is what people call the file of an agent that they start themselves. */
#define AGENT_CONFIG "local-agent.conf"
#define AGENT_SOCKET "run/agent.sock"

/* Writes the configuration, unless it is there. */
int stack_agent_configure(struct cms_error *err);
/* Waits until its node has a state, so that cms nodes shows it. If that takes long, it only warns. */
void stack_agent_await_node(const struct stack *stack);

#endif
