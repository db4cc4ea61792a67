/* What recording a scope costs. */
#pragma once
#include "mprec-tree.h"

/* In picoseconds for each call. */
typedef struct {
    uint64_t own[N_CLOCKS];    /* the part that falls in the scope's self time */
    uint64_t caller[N_CLOCKS]; /* the part that falls in its caller's */
} Overhead;

/*
 * Returns the mean cost of a scope, given how many were opened in each kind; 0 if it cannot be
 * measured. The session's lock must be held, and mprofc_private_active set.
 */
Overhead mprec_overhead_measure(const uint64_t calls[N_SCOPE_KINDS]);
