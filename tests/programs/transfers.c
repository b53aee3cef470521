// SPDX-License-Identifier: GPL-2.0-only
/* Fails if a call that moves everything when it is left alone returns early, or moves wrong bytes.
 */
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <unistd.h>

#include "../support/subject.h"

#define SIZE (1 << 21)
#define CUT 700001
#define MESSAGES 6

static uint8_t block[SIZE];
static uint8_t received[SIZE];
static struct iovec sent_parts[] = {{block, CUT}, {block, 0}, {block + CUT, SIZE - CUT}};
static struct iovec received_parts[] = {{received, CUT}, {received + CUT, SIZE - CUT}};

/* Returns a socket whose peer reads whole blocks, or sends them. */
static int start_peer(bool sends, long rounds)
{
	int ends[2];

	CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	if (fork() != 0) {
		close(ends[1]);
		return ends[0];
	}
	close(ends[0]);
	while (sends && rounds-- > 0)
		CHECK(write(ends[1], block, SIZE) == SIZE);
	for (ssize_t got; !sends && (got = recv(ends[1], received, SIZE, MSG_WAITALL)) != 0;)
		CHECK(got == SIZE && memcmp(received, block, SIZE) == 0);
	_exit(0);
}

static void send_everything(int socket, int file)
{
	off_t offset = 0;

	CHECK(pwritev2(socket, sent_parts, 3, -1, 0) == SIZE);
	CHECK(sendfile(socket, file, &offset, SIZE) == SIZE && offset == SIZE);
}

/* splice moves all that the pipe holds, and does not wait for more. */
static void splice_everything(int socket)
{
	const ssize_t held = SIZE / 2;
	int ends[2];

	CHECK(pipe(ends) == 0 && fcntl(ends[1], F_SETPIPE_SZ, held) == held);
	for (ssize_t done = 0; done < SIZE; done += held) {
		CHECK(write(ends[1], block + done, held) == held);
		CHECK(splice(ends[0], NULL, socket, NULL, SIZE, 0) == held);
	}
	close(ends[0]);
	close(ends[1]);
}

static void receive_everything(int socket)
{
	struct msghdr message = {.msg_iov = received_parts, .msg_iovlen = 2};

	memset(received, 0, SIZE);
	CHECK(recvmsg(socket, &message, MSG_WAITALL) == SIZE && memcmp(received, block, SIZE) == 0);
}

static void copy_everything(int file)
{
	const int copy = memfd_create("copy", 0);
	off_t from = 0;
	off_t to = 0;

	CHECK(fallocate(copy, 0, 0, 2 * SIZE) == 0);
	CHECK(copy_file_range(file, &from, copy, &to, 2 * SIZE, 0) == SIZE && to == SIZE);
	CHECK(read(copy, received, SIZE) == SIZE && memcmp(received, block, SIZE) == 0);
	close(copy);
}

static void use_device(void)
{
	const int random = open("/dev/urandom", O_RDWR);

	CHECK(readv(random, received_parts, 2) == SIZE);
	CHECK(pread(random, received, SIZE, 0) == SIZE);
	CHECK(preadv(random, received_parts, 2, 0) == SIZE);
	CHECK(pwrite(random, block, SIZE / 4, 0) == SIZE / 4);
	close(random);
}

/* The sender fills its small buffer and waits, and the receiver waits for the last message. */
static void pass_messages(void)
{
	const size_t size = 8192;
	struct mmsghdr messages[MESSAGES] = {0};
	struct iovec parts[MESSAGES];
	int ends[2];

	CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
	CHECK(setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){size}, sizeof(int)) == 0);

	const pid_t sender = fork();
	for (size_t i = 0; i < MESSAGES; i++) {
		parts[i] = (struct iovec){(sender == 0 ? block : received) + i * size, size};
		messages[i].msg_hdr = (struct msghdr){.msg_iov = &parts[i], .msg_iovlen = 1};
	}
	if (sender == 0) {
		CHECK(sendmmsg(ends[1], messages, MESSAGES - 1, 0) == MESSAGES - 1);
		CHECK(usleep(2000) == 0 && sendmmsg(ends[1], &messages[MESSAGES - 1], 1, 0) == 1);
		_exit(0);
	}
	CHECK(usleep(2000) == 0 && kill(sender, SIGWINCH) == 0 && usleep(1000) == 0);
	CHECK(recvmmsg(ends[0], messages, MESSAGES, 0, NULL) == MESSAGES);
	CHECK(memcmp(received, block, MESSAGES * size) == 0);
	await_success(sender);
	close(ends[0]);
	close(ends[1]);
}

/* Timers that expire one after another complete the requests. */
static void await_events(aio_context_t context)
{
	struct io_event events[MESSAGES] = {0};
	struct iocb polls[MESSAGES];
	unsigned seen = 0;

	for (int i = 0; i < MESSAGES; i++) {
		const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
		const struct itimerspec delay = {.it_value.tv_nsec = (i + 1) * 1000000L};

		polls[i] = (struct iocb){.aio_data = 1U << i,
		                         .aio_lio_opcode = IOCB_CMD_POLL,
		                         .aio_fildes = (uint32_t)timer,
		                         .aio_buf = POLLIN};
		CHECK(timerfd_settime(timer, 0, &delay, NULL) == 0);
		CHECK(syscall(SYS_io_submit, context, 1, &(struct iocb *){&polls[i]}) == 1);
	}
	CHECK(syscall(SYS_io_getevents, context, MESSAGES, MESSAGES, events, NULL) == MESSAGES);
	for (int i = 0; i < MESSAGES; i++) {
		seen |= (unsigned)events[i].data;
		close((int)polls[i].aio_fildes);
	}
	CHECK(seen == (1U << MESSAGES) - 1);
}

static void alone(long rounds)
{
	const int file = memfd_create("block", 0);
	aio_context_t context = 0;
	int status;

	CHECK(write(file, block, SIZE) == SIZE && syscall(SYS_io_setup, MESSAGES, &context) == 0);

	const int from_peer = start_peer(true, rounds);
	const int to_peer = start_peer(false, rounds);
	while (rounds-- > 0) {
		send_everything(to_peer, file);
		splice_everything(to_peer);
		receive_everything(from_peer);
		copy_everything(file);
		use_device();
		pass_messages();
		await_events(context);
	}
	close(to_peer);
	for (int peers = 2; peers > 0; peers--)
		CHECK(wait(&status) > 0 && status == 0);
}

/* Untraced, the kernel discards a signal that is ignored. */
static void start_pestering(void)
{
	const pid_t victim = getpid();

	if (fork() == 0) {
		while (getppid() == victim && kill(victim, SIGWINCH) == 0)
			usleep(500 * SLOWNESS);
		_exit(0);
	}
}

static void pestered(long rounds)
{
	start_pestering();
	alone(rounds);
}

static void pestered_for(long ms)
{
	const long end = microseconds_on(CLOCK_MONOTONIC) + ms * 1000;

	start_pestering();
	while (microseconds_on(CLOCK_MONOTONIC) < end)
		use_device();
}

/* When it is cut short, fallocate undoes its work. */
static void allocation(long mebibytes)
{
	sigset_t blocked;

	start_pestering();
	CHECK(fallocate(memfd_create("large", 0), 0, 0, mebibytes << 20) == 0);
	CHECK(sigprocmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGWINCH));
}

/* Prints how many long messages on a stream went only in part, which cannot be mended. */
static void messages(long count)
{
	const int zeros = open("/dev/zero", O_RDONLY);
	struct mmsghdr message = {.msg_hdr = {.msg_iov = sent_parts, .msg_iovlen = 3}};
	long cut = 0;
	int ends[2];

	CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	if (fork() == 0) {
		for (close(ends[0]); read(ends[1], received, SIZE) > 0;)
			continue;
		_exit(0);
	}
	while (count-- > 0) {
		CHECK(read(zeros, block, SIZE) == SIZE && sendmmsg(ends[0], &message, 1, 0) == 1);
		cut += message.msg_len < SIZE;
		usleep(2000);
	}
	close(ends[0]);
	CHECK(wait(NULL) > 0 && printf("%ld\n", cut) > 0);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"alone", alone},           {"pestered", pestered}, {"pestered-for", pestered_for},
		{"allocation", allocation}, {"messages", messages}, {0}};

	/* Before any pestering, which would make exact mode go through this loop in small steps. */
	for (size_t i = 0; i < SIZE; i++)
		block[i] = (uint8_t)(i % 251);
	return run_scenario(scenarios, argc, argv);
}
