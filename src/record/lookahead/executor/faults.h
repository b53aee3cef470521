/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns a fault in translated code into REQUEST_FAULT. Other faults go where they went before. */
#ifndef BRREC_RECORD_LOOKAHEAD_EXECUTOR_FAULTS_H
#define BRREC_RECORD_LOOKAHEAD_EXECUTOR_FAULTS_H

#include "record/lookahead/executor/machine.h"
#include "record/lookahead/executor/region.h"

/* Installs the handlers, unless they are in place. */
bool faults_install(struct error *err);
/* Runs the machine on this thread, with the runtime and blocks in `code`, until it ends. */
void faults_run_guarded(struct machine *machine, const struct region *code);

#endif
