// SPDX-License-Identifier: GPL-2.0-only
#include "record/workload.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cli.h"

/* 0, or the errno that an exec of `path` is sure to give. */
static int executable_errno(const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0 || faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) != 0)
		return errno;
	return S_ISDIR(status.st_mode) ? EISDIR : 0;
}

/* The same for a name that execvp would look up, so that a typing error costs no set-up. */
static int command_errno(const char *name)
{
	const char *folders = getenv("PATH");
	int code = ENOENT;

	if (strchr(name, '/') || name[0] == '\0')
		return executable_errno(name);
	if (!folders)
		return 0;
	do {
		const int length = (int)strcspn(folders, ":");
		char path[PATH_MAX];

		snprintf(path, sizeof(path), "%.*s%s%s", length, folders, length ? "/" : "", name);
		if (executable_errno(path) == 0)
			return 0;
		if (access(path, F_OK) == 0)
			code = EACCES;
		folders += length;
	} while (*folders++ == ':');
	return code;
}

bool workload_explain_exec(const struct workload *workload, struct error *err)
{
	const char *name = workload->name;

	error_code(err, workload->exec_errno, "cannot run '%s'", name);
	if (workload->exec_errno == EACCES)
		return error_fix(err, "Check that it is an executable file (chmod +x).");
	if (workload->exec_errno != ENOENT)
		return false;
	if (workload->released)
		return error_fix(err, "If it exists, its interpreter or dynamic loader does not.");
	if (strpbrk(name, " ="))
		return error_fix(err,
		                 "brrec starts no shell. For a command line, write: sh -c '...'");
	if (strchr(name, '/'))
		return error_fix(err, "Check the path.");
	if (executable_errno(name) == 0)
		return error_fix(err, "It is not on PATH; for the one here, write ./%s.", name);
	return error_fix(err, "It is not on PATH; check its name, or give its path.");
}

_Noreturn static void exec_when_released(char *const *argv, int channel, bool stdout_to_stderr)
{
	char go;

	if (TEMP_FAILURE_RETRY(read(channel, &go, 1)) != 1)
		_exit(STATUS_RECORD_FAILED);
	if (!stdout_to_stderr || dup2(STDERR_FILENO, STDOUT_FILENO) >= 0)
		execvp(argv[0], argv);

	const int code = errno;
	if (send(channel, &code, sizeof(code), MSG_NOSIGNAL) < 0)
		_exit(STATUS_RECORD_FAILED);
	_exit(code == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

bool workload_prepare(struct workload *workload, char *const *argv, bool stdout_to_stderr,
                      struct error *err)
{
	int ends[2];

	*workload = (struct workload){
		.name = argv[0], .pid = -1, .channel = -1, .exec_errno = command_errno(argv[0])};
	if (workload->exec_errno != 0)
		return workload_explain_exec(workload, err);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return error_errno(err, "cannot start '%s'", argv[0]);
	workload->pid = fork();
	if (workload->pid == 0) {
		close(ends[0]);
		exec_when_released(argv, ends[1], stdout_to_stderr);
	}
	if (workload->pid < 0) {
		error_errno(err, "cannot start '%s'", argv[0]);
		close(ends[0]);
	} else {
		workload->channel = ends[0];
	}
	close(ends[1]);
	return workload->pid > 0;
}

bool workload_release(struct workload *workload, struct error *err)
{
	if (TEMP_FAILURE_RETRY(send(workload->channel, "", 1, MSG_NOSIGNAL)) != 1)
		return error_errno(err, "'%s' was killed before it could start", workload->name);
	workload->released = true;
	return true;
}

static void close_channel(struct workload *workload)
{
	if (workload->channel >= 0)
		close(workload->channel);
	workload->channel = -1;
}

bool workload_exec_is_settled(struct workload *workload)
{
	int code;

	if (workload->channel < 0)
		return true;

	/* A successful exec closes the other end. */
	const ssize_t got = recv(workload->channel, &code, sizeof(code), MSG_DONTWAIT);
	if (got < 0 && (errno == EAGAIN || errno == EINTR))
		return false;
	if (got == sizeof(code))
		workload->exec_errno = code;
	close_channel(workload);
	return true;
}

void workload_await_exec(struct workload *workload)
{
	struct pollfd channel = {.fd = workload->channel, .events = POLLIN};

	while (!workload_exec_is_settled(workload) &&
	       (poll(&channel, 1, -1) >= 0 || errno == EINTR))
		continue;
}

void workload_note_end(struct workload *workload, int wait_status)
{
	workload->wait_status = wait_status;
	workload->ended = true;
}

static bool reap(struct workload *workload, int flags)
{
	int status;

	if (workload->ended)
		return true;

	const pid_t reaped = (pid_t)TEMP_FAILURE_RETRY(waitpid(workload->pid, &status, flags));
	if (reaped < 0)
		workload_note_end(workload, W_EXITCODE(STATUS_RECORD_FAILED, 0));
	else if (reaped > 0 && !WIFSTOPPED(status))
		workload_note_end(workload, status);
	return workload->ended;
}

bool workload_has_ended(struct workload *workload)
{
	return reap(workload, WNOHANG);
}

void workload_cancel(struct workload *workload)
{
	close_channel(workload);
	if (!workload->ended && kill(workload->pid, SIGKILL) == 0)
		while (!reap(workload, 0))
			continue;
}
