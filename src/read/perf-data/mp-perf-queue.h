/*
 * Samples on their way through unwinding. They go in batches to other threads, and come back in the
 * order in which they were added, so that the result does not depend on the number of threads.
 */
#pragma once
#include "read/perf-data/mp-perf-chain.h"

typedef struct {
    MpPerfSample sample;
    MpPosition at;
    gboolean is_wanted; /* if not, it gets no chain, and needs no task */
    MpPerfTask task;
    MpPerfChain chain; /* set by the queue */
} MpQueuedSample;

/* Called on the thread that adds. The chain of @sample refers to @addresses. */
typedef gboolean (*MpSampleFunc)(const MpQueuedSample *sample, const guint64 *addresses,
                                 gpointer data, GError **error);

typedef struct MpPerfQueue MpPerfQueue;

/* With no @threads, all is done on the calling thread. */
MpPerfQueue *mp_perf_queue_new(const MpChainContext *context, guint threads, MpSampleFunc func,
                               gpointer data);
void mp_perf_queue_free(MpPerfQueue *queue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpPerfQueue, mp_perf_queue_free)

/* Copies @sample, with the parts of its record that it uses. Fails if the function does. */
gboolean mp_perf_queue_add(MpPerfQueue *queue, const MpQueuedSample *sample, GError **error);

/* Waits for all the samples that were added. */
gboolean mp_perf_queue_finish(MpPerfQueue *queue, GError **error);
