/* What the threads' functions are called in the file. No part of it changes with a rebuild. */
#pragma once
#include "mprec-tree.h"

typedef struct Identity {
    Link link;
    Link name_link; /* while its object is searched for functions with the same name */
    struct Identity *next;
    const Function *function; /* the first that has this identity */
    const char *symbol;       /* NULL for an instrumented function that no symbol names */
    const char *file;
    unsigned n_same_name; /* before it in its object, with the same symbol and file */
    int rank;
    bool was_looked_up;
    bool is_in_many_trees;
    uint32_t id; /* from 1, in the order of the list */
} Identity;

/* All zero is empty. */
typedef struct {
    Arena arena;
    Table table;
    Identity *first;
    Identity *last;
    bool failed; /* memory ran out */
} Identities;

/* Sets the identity of @function, which has none. */
void mprec_identities_add(Identities *identities, Function *function);

/* Names the instrumented functions from their objects' symbols. */
void mprec_identities_look_up(Identities *identities);
void mprec_identities_clear(Identities *identities);

/* The value of an instrumented function's symbol. */
uintptr_t mprec_function_offset(const Function *function);

/* The library's file name; empty for the program, which may be renamed between builds. */
const char *mprec_function_object(const Function *function);
