/*
 * GLib's locks are built on futexes, which ThreadSanitizer cannot see. Linked into mprofc with
 * --wrap, these functions tell it what order those locks give.
 */
#include <glib.h>
#include <sanitizer/tsan_interface.h>

typedef struct {
    GFunc func;
    gpointer data;
} PoolWork;

#define WRAP(result, name, ...)                                                                    \
    result __real_##name(__VA_ARGS__);                                                             \
    result __wrap_##name(__VA_ARGS__);                                                             \
    result __wrap_##name(__VA_ARGS__)

WRAP(void, g_mutex_lock, GMutex *mutex)
{
    __real_g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

WRAP(void, g_mutex_unlock, GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_mutex_unlock(mutex);
}

WRAP(void, g_cond_wait, GCond *cond, GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_cond_wait(cond, mutex);
    __tsan_acquire(mutex);
}

WRAP(void, g_async_queue_push, GAsyncQueue *queue, gpointer item)
{
    __tsan_release(item);
    __real_g_async_queue_push(queue, item);
}

WRAP(gpointer, g_async_queue_pop, GAsyncQueue *queue)
{
    gpointer item = __real_g_async_queue_pop(queue);

    __tsan_acquire(item);
    return item;
}

/* Released by each task as it ends, and acquired by whoever waits for a pool. */
static char finished_tasks;

static void run_task(gpointer task, gpointer data)
{
    const PoolWork *work = data;

    __tsan_acquire(task);
    work->func(task, work->data);
    __tsan_release(&finished_tasks);
}

WRAP(GThreadPool *, g_thread_pool_new, GFunc func, gpointer data, int threads, gboolean exclusive,
     GError **error)
{
    PoolWork *work = g_memdup2(&(PoolWork){ func, data }, sizeof *work);

    return __real_g_thread_pool_new(run_task, work, threads, exclusive, error);
}

WRAP(gboolean, g_thread_pool_push, GThreadPool *pool, gpointer task, GError **error)
{
    __tsan_release(task);
    return __real_g_thread_pool_push(pool, task, error);
}

WRAP(void, g_thread_pool_free, GThreadPool *pool, gboolean immediate, gboolean wait)
{
    __real_g_thread_pool_free(pool, immediate, wait);
    __tsan_acquire(&finished_tasks);
}
