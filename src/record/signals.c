// SPDX-License-Identifier: GPL-2.0-only
#include "record/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/macros.h"

static int wake_fd = -1;
static atomic_bool stop_asked;
static atomic_int forwarded;

static void on_signal(int number, siginfo_t *info, void *context)
{
	const int saved_errno = errno;

	(void)context;
	if (number != SIGCHLD) {
		stop_asked = true;
		if (info->si_code != SI_KERNEL)
			forwarded = number;
	}
	(void)eventfd_write(wake_fd, 1); /* can only fail when it is readable already */
	errno = saved_errno;
}

static bool catch_signal(int number)
{
	const struct sigaction action = {.sa_sigaction = on_signal,
	                                 .sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP};
	struct sigaction before;
	sigset_t set;

	if (sigaction(number, NULL, &before) != 0)
		return false;
	if (number == SIGHUP && before.sa_handler == SIG_IGN) /* under nohup */
		return true;
	sigemptyset(&set);
	sigaddset(&set, number);
	return sigaction(number, &action, NULL) == 0 && sigprocmask(SIG_UNBLOCK, &set, NULL) == 0;
}

int signals_catch(struct error *err)
{
	static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD};

	wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	bool ready = wake_fd >= 0 && signal(SIGPIPE, SIG_IGN) != SIG_ERR &&
	             signal(SIGXFSZ, SIG_IGN) != SIG_ERR;
	for (size_t i = 0; ready && i < COUNT_OF(caught); i++)
		ready = catch_signal(caught[i]);
	if (!ready)
		error_errno(err, "cannot set up signals");
	return ready ? wake_fd : -1;
}

void signals_drain(void)
{
	eventfd_t count;

	(void)eventfd_read(wake_fd, &count); /* can only fail when it is empty already */
}

bool signals_ask_to_stop(void)
{
	return stop_asked;
}

int signals_take_forwarded(void)
{
	return atomic_exchange(&forwarded, 0);
}

void signals_die_by(int number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	/* Should any of these fail, the status that a shell would show still says it. */
	(void)prctl(PR_SET_DUMPABLE, 0);
	(void)signal(number, SIG_DFL);
	(void)sigprocmask(SIG_UNBLOCK, &set, NULL);
	(void)raise(number);
	_exit(128 + number);
}
