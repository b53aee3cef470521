// SPDX-License-Identifier: GPL-2.0-only
#include "record/host.h"

#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "perfdata/feature_encode.h"

bool host_describe(struct perfdata_header *header, char *const *argv, struct error *err)
{
	struct utsname host;

	if (uname(&host) != 0)
		return error_errno(err, "cannot name this machine");
	perfdata_set_string(header, PERFDATA_FEATURE_HOSTNAME, host.nodename);
	perfdata_set_string(header, PERFDATA_FEATURE_OSRELEASE, host.release);
	perfdata_set_string(header, PERFDATA_FEATURE_VERSION, "brrec " BRREC_VERSION);
	perfdata_set_string(header, PERFDATA_FEATURE_ARCH, host.machine);
	perfdata_set_cpu_counts(header, (uint32_t)get_nprocs_conf(), (uint32_t)get_nprocs());
	perfdata_set_command_line(header, argv);
	perfdata_add_cap(header, PERFDATA_CAP_FORMAT, PERFDATA_FORMAT_VERSION);
	return true;
}
