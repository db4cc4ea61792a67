/* The addresses on a sample's stack: from its call chain, its last branches, or by unwinding. */
#pragma once
#include "read/perf-data/mp-perf-scan.h"
#include "read/perf-data/mp-perf-tasks.h"
#include "symbols/symbolizer/mp-unwinder.h"

/* What is the same for all samples. It does not change, so threads may share it. */
typedef struct {
    const MpRecording *recording;
    const MpPerfScan *scan;
    const MpArchitecture *architecture; /* NULL if its stacks cannot be unwound */
} MpChainContext;

/* A stretch of an array of addresses, innermost first. Those of callers lie inside the call. */
typedef struct {
    guint first, count;
    guint n_kernel;      /* the first so many are in the kernel */
    gboolean is_unwound; /* @unwound says how far that got */
    MpUnwound unwound;
} MpPerfChain;

MpChainContext mp_chain_context(const MpRecording *recording, const MpPerfScan *scan);

/* Appends to @addresses (guint64). */
MpPerfChain mp_perf_chain_build(const MpChainContext *context, const MpPerfSample *sample,
                                const MpAddressSpace *space, MpUnwinder *unwinder,
                                GArray *addresses);
