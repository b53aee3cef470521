/* SPDX-License-Identifier: GPL-2.0-only */
/* A child under ptrace, as the executor's oracle: the real CPU, one instruction at a time. x86-64.
 */
#ifndef BRREC_TESTS_TRACEE_H
#define BRREC_TESTS_TRACEE_H

#include <stdbool.h>

#include "record/lookahead/executor/executor.h"

/* Each of these makes a stopped child that dies with its parent, or aborts. */
pid_t tracee_fork(void);
/* With its standard output thrown away. */
pid_t tracee_spawn(char *const *command);
void tracee_kill(pid_t pid);

/* Lets it run, then stops it outside any system call. False, with the child gone, if it ended. */
bool tracee_run_for(pid_t pid, unsigned microseconds);
/* Runs one instruction, or one round of a repeated one. Returns the signal: SIGTRAP if all is well.
 */
int tracee_step(pid_t pid, struct user_regs_struct *after);
/* Steps to just after its `count`th taken branch, and writes those newest first. */
bool tracee_step_branches(pid_t pid, struct branch_entry *entries, size_t count,
                          struct user_regs_struct *after);

/* Promises the executor those mappings that are constant now. */
void tracee_describe_mappings(pid_t pid, struct executor_process *process);
/* The name of a register that differs, or NULL. Of the flags, only those that programs compute. */
const char *tracee_differing_register(const struct user_regs_struct *left,
                                      const struct user_regs_struct *right);

#endif
