// SPDX-License-Identifier: GPL-2.0-only
#include "report/input/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/number.h"
#include "cli/cli.h"

/* Whether a pipe was closed with nothing in it. This waits until that can be told. */
static bool is_drained(int fd)
{
	struct pollfd pipe = {.fd = fd, .events = POLLIN};

	while (poll(&pipe, 1, -1) < 0)
		if (errno != EINTR)
			return false;
	return !(pipe.revents & POLLIN);
}

static bool input_is_offered(void)
{
	struct stat status;

	return fstat(STDIN_FILENO, &status) == 0 &&
	       (S_ISFIFO(status.st_mode) || (S_ISREG(status.st_mode) && status.st_size > 0));
}

static struct sigaction usual_interrupt;

static void note_interrupt(int number)
{
	static const char text[] = "brrec: reading the pipe to its end; interrupt again to quit\n";
	const int saved = errno;

	(void)sigaction(number, &usual_interrupt, NULL);
	(void)!write(STDERR_FILENO, text, sizeof(text) - 1);
	errno = saved;
}

/* Ctrl-C reaches a whole pipeline. It is how a recorder is stopped, and its last records follow. */
static void outlast_one_interrupt(struct input_file *file, int fd)
{
	const struct sigaction once = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART};
	struct stat status;

	file->catches_interrupt = fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode) &&
	                          sigaction(SIGINT, NULL, &usual_interrupt) == 0 &&
	                          usual_interrupt.sa_handler != SIG_IGN &&
	                          sigaction(SIGINT, &once, NULL) == 0;
}

/* perf writes a folder under --threads and --kcore, and has the recording's header in this. */
#define FILE_IN_FOLDER "data"

/* Replaces the descriptor of such a folder with that of its file. */
static void enter_folder(struct input_file *file)
{
	char path[PATH_MAX];
	const int fd = snprintf(path, sizeof(path), "%s/" FILE_IN_FOLDER, file->name) < PATH_MAX
	                       ? file_open_regular(path)
	                       : -1;

	if (fd < 0)
		return;
	close(file->fd);
	file->fd = fd;
	file->is_folder = true;
}

/* Under --threads the samples lie in files beside the header's, and would be missed in silence. */
static bool check_is_whole(const struct input_file *file, struct error *err)
{
	char part[PATH_MAX];

	if (file->fd < 0 ||
	    !perfdata_reader_header(file->reader)->features[PERFDATA_FEATURE_DIR_FORMAT].present ||
	    snprintf(part, sizeof(part), "%s%s.0", file->name,
	             file->is_folder ? "/" FILE_IN_FOLDER : "") >= PATH_MAX ||
	    access(part, F_OK) != 0)
		return true;
	error_set(err, "'perf record --threads' has spread its samples over several files");
	return error_fix(err, "Join them on the way: perf inject -i FOLDER | brrec report");
}

static bool open_path(struct input_file *file, const char *path, bool by_default, struct error *err)
{
	file->name = path;
	file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (file->fd >= 0) {
		enter_folder(file);
		return true;
	}
	error_errno(err, "cannot open %s", path);
	if (err->code == ENOENT && by_default && access("perf.data", F_OK) == 0)
		error_fix(err, "To read the perf.data that is here, add: -i perf.data");
	else if (err->code == ENOENT && by_default)
		error_fix(err, "Make it with 'brrec record COMMAND', or name a recording with -i.");
	else if (err->code == EACCES)
		error_fix(err,
		          "Recordings are private to whoever made them: see its owner and mode.");
	return false;
}

bool input_file_open(struct input_file *file, const char *path, struct error *err)
{
	*file = (struct input_file){.name = "standard input", .fd = -1};
	if (path ? strcmp(path, "-") != 0 : !input_is_offered()) {
		if (!open_path(file, path ? path : DEFAULT_RECORDING, !path, err))
			return false;
	} else if (isatty(STDIN_FILENO)) {
		error_set(err, "standard input is a terminal");
		return error_fix(err, "Pipe a recording in, or name one.");
	} else if (is_drained(STDIN_FILENO)) {
		error_set(err, "standard input is an empty pipe");
		return error_fix(err,
		                 "If a recorder was writing to it, see what that said. To read a "
		                 "file instead, name it: -i " DEFAULT_RECORDING);
	}

	const int fd = file->fd >= 0 ? file->fd : STDIN_FILENO;
	outlast_one_interrupt(file, fd);
	file->reader = perfdata_reader_open(fd, err);
	if (file->reader && check_is_whole(file, err))
		return true;
	input_file_blame(file, err);
	if (!path && file->fd < 0)
		error_append_fix(err, "To read a file instead, name it: -i " DEFAULT_RECORDING);
	input_file_close(file);
	return false;
}

bool input_file_blame(const struct input_file *file, struct error *err)
{
	return error_prefix(err, "%s", file->name);
}

void input_file_warn_of_damage(const struct input_file *file, notice_fn *warn)
{
	const struct perfdata_status *status = perfdata_reader_status(file->reader);

	if (!warn || status->faults == 0)
		return;
	if (status->faults == 1)
		warn("%s is incomplete: at byte %" PRIu64 ", %s; all that is intact was read",
		     file->name, status->fault_offset, status->fault);
	else
		warn("%s is incomplete: at byte %" PRIu64
		     ", %s (the first of %s faults); all that is "
		     "intact was read",
		     file->name, status->fault_offset, status->fault,
		     number_grouped(status->faults).text);
}

void input_file_close(struct input_file *file)
{
	if (file->catches_interrupt)
		(void)sigaction(SIGINT, &usual_interrupt, NULL);
	perfdata_reader_free(file->reader);
	if (file->fd >= 0)
		close(file->fd);
	*file = (struct input_file){.fd = -1};
}
