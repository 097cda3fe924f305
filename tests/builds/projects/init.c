// The first process of the Linux test. It exercises the kernel, reports, and restarts the machine.
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

static int failure_count;

#define CHECK(condition) ((condition) ? 0 : (failure_count++, printf("init: failed: %s\n", #condition)))

static void *return_argument(void *argument) { return argument; }

int main(void) {
    char text[64] = "";
    int pipe_ends[2], status;
    CHECK(pipe(pipe_ends) == 0);
    if (fork() == 0) {
        CHECK(write(pipe_ends[1], "child", 5) == 5);
        raise(SIGUSR1);
    }
    CHECK(read(pipe_ends[0], text, sizeof text) == 5 && strcmp(text, "child") == 0);
    CHECK(wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGUSR1);

    // The kernel recovers from a bad address through a table that inline assembly builds.
    void *volatile bad_address = (void *)16;
    CHECK(write(pipe_ends[1], bad_address, 4) == -1 && pipe(bad_address) == -1);

    pthread_t thread;
    void *result = NULL;
    CHECK(pthread_create(&thread, NULL, return_argument, text) == 0);
    CHECK(pthread_join(thread, &result) == 0 && result == text);

    CHECK(mount("proc", "/proc", "proc", 0, NULL) == 0);
    CHECK(read(open("/proc/version", O_RDONLY), text, 13) == 13 && strcmp(text, "Linux version") == 0);

    if (failure_count == 0) puts("init: all checks passed");
    fflush(stdout);
    tcdrain(STDOUT_FILENO);
    return reboot(RB_AUTOBOOT);
}
