/*
 * time-keys KEYS COMMAND...: runs the command in a terminal of 120 by 40 and presses each key, once
 * it has come to rest. Prints the longest wait, in milliseconds, for the screen to change, and the
 * key that had it. Every key must change the screen.
 */
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    REST_MS = 50,
    PATIENCE_MS = 60000,
};

static double milliseconds(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static int read_output(int terminal, int timeout)
{
    char bytes[1 << 16];

    return poll(&(struct pollfd){ terminal, POLLIN }, 1, timeout) > 0 &&
           read(terminal, bytes, sizeof bytes) > 0;
}

static void wait_for_rest(int terminal, clockid_t cpu_clock)
{
    double before;

    do
        before = milliseconds(cpu_clock);
    while (read_output(terminal, REST_MS) || milliseconds(cpu_clock) > before);
}

int main(int argc, char **argv)
{
    int terminal;
    clockid_t cpu_clock;
    double longest = 0;
    char slowest = ' ';
    pid_t child = argc > 2 ? forkpty(&terminal, NULL, NULL, &(struct winsize){ 40, 120 }) : -1;

    if (child == 0) {
        setenv("TERM", "xterm", 1);
        execvp(argv[2], argv + 2);
        _exit(127);
    }
    if (child < 0 || clock_getcpuclockid(child, &cpu_clock) != 0 ||
        !read_output(terminal, PATIENCE_MS))
        return 1;
    for (const char *key = argv[1]; *key != '\0'; key++) {
        wait_for_rest(terminal, cpu_clock);

        double start = milliseconds(CLOCK_MONOTONIC);
        if (write(terminal, key, 1) != 1 || !read_output(terminal, PATIENCE_MS))
            return 1;
        if (milliseconds(CLOCK_MONOTONIC) - start > longest) {
            longest = milliseconds(CLOCK_MONOTONIC) - start;
            slowest = *key;
        }
    }
    kill(child, SIGTERM);
    return printf("%.1f ms (%c)\n", longest, slowest >= ' ' && slowest < 127 ? slowest : '^') < 0;
}
