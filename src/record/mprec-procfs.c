#include "mprec-procfs.h"

#include "mprec-text.h"

#include <string.h>

bool mprec_procfs_status(pid_t id, ProcessStatus *out)
{
    char path[32], line[512];

    mprec_put(&MPREC_TEXT_IN(path), "/proc/%u/stat", (unsigned)id);
    mprec_read_start(path, line, sizeof line);

    /* The fields are numbered as in proc(5). The second is a name in parentheses. */
    const char *at = strrchr(line, ')');
    for (int field = 3; at != NULL && (at = strchr(at, ' ')) != NULL; field++) {
        at++;
        if (field == 3)
            out->is_zombie = *at == 'Z';
        if (field == 4)
            out->parent = (pid_t)mprec_take_number(&at);
        if (field == 20)
            out->n_threads = mprec_take_number(&at);
        if (field == 22) {
            out->start_ticks = mprec_take_number(&at);
            return true;
        }
    }
    return false;
}

void mprec_procfs_thread_name(pid_t id, char name[THREAD_NAME_SIZE])
{
    char path[64];

    mprec_put(&MPREC_TEXT_IN(path), "/proc/self/task/%u/comm", (unsigned)id);
    mprec_read_start(path, name, THREAD_NAME_SIZE);
    if (name[0] != '\0')
        name[strlen(name) - 1] = '\0';
}
