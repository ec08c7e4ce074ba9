/* once.h - cms-agent --once: runs the monitors, prints what they find, and sends nothing. */
#ifndef AGENT_ONCE_H
#define AGENT_ONCE_H

#define ONCE_USAGE "       cms-agent --once [--json] [--config FILE]    (print what the monitors find)\n"

/* Returns the exit status, or -1 if the arguments do not ask for it. */
int once_main(int argc, char **argv);

#endif
