/* allocate BYTES: ten blocks of that size in the main thread, and one each in a thread and a child.
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static size_t bytes;

static void in_main(void)
{
    for (int i = 0; i < 10; i++)
        free(malloc(bytes));
}

static void *in_thread(void *unused)
{
    free(malloc(bytes));
    return unused;
}

static void in_child(void)
{
    free(malloc(bytes));
}

int main(int argc, char **argv)
{
    pthread_t thread;

    bytes = strtoul(argv[1], NULL, 10);
    if (argc > 2) {
        in_child();
        return 0;
    }
    in_main();
    if (fork() == 0)
        return execl(argv[0], argv[0], argv[1], "child", NULL);
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    return wait(NULL) < 0;
}
