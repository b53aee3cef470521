/* SPDX-License-Identifier: GPL-2.0-only */
/* What a recording says about the machine and the command that made it. */
#ifndef BRREC_RECORD_HOST_H
#define BRREC_RECORD_HOST_H

#include "perfdata/header.h"

/* Adds those features. `argv` is that of `brrec record`, from the command's own name on. */
bool host_describe(struct perfdata_header *header, char *const *argv, struct error *err);

#endif
