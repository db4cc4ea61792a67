/* What each thread was called, and what its process had mapped, at any time of a recording. */
#pragma once
#include "read/mp-sample.h"
#include "read/perf-data/mp-perf-sample.h"
#include "symbols/symbolizer/mp-symbolizer.h"

/* A thread at one time. */
typedef struct {
    const MpAddressSpace *user, *kernel;
    MpNodeId root; /* of its stacks in the profile */
} MpPerfTask;

typedef struct MpPerfTasks MpPerfTasks;

/* @changes are MpPerfChange, by time. @symbolizer gets their objects and must outlive the tasks. */
MpPerfTasks *mp_perf_tasks_new(const GArray *changes, MpSymbolizer *symbolizer);
void mp_perf_tasks_free(MpPerfTasks *tasks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpPerfTasks, mp_perf_tasks_free)

/* The thread of @sample, after the changes up to and including @time. */
MpPerfTask mp_perf_tasks_find(MpPerfTasks *tasks, const MpPerfSample *sample, guint64 time,
                              MpSampleBuilder *builder);
