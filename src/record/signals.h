/* SPDX-License-Identifier: GPL-2.0-only */
/* The signals that end a recording or announce the workload's end. */
#ifndef BRREC_RECORD_SIGNALS_H
#define BRREC_RECORD_SIGNALS_H

#include "base/error.h"

/*
 * Catches SIGINT, SIGTERM, SIGHUP, SIGQUIT and SIGCHLD for the rest of the process's life, and
 * makes a closed pipe or a file size limit an error rather than a death. Returns a descriptor that
 * is readable after a signal, or -1.
 */
int signals_catch(struct error *err);

/* Empties the descriptor. */
void signals_drain(void);

bool signals_ask_to_stop(void);

/*
 * A signal that was meant for the workload but sent to brrec, or 0. Each is returned once. Those
 * from the terminal are not among them, since the workload has had its own.
 */
int signals_take_forwarded(void);

/* Ends this process by `number`, without a core dump, so that its parent sees the same death. */
_Noreturn void signals_die_by(int number);

#endif
