/* The program and its shared libraries: which one holds an address. */
#pragma once
#include "mprec-memory.h"

enum {
    FINGERPRINT_SIZE = 1024
};

/* Enough to find a file's symbols after it has been unloaded. */
typedef struct Object {
    struct Object *next;
    const char *path;     /* empty for the program itself */
    const char *name;     /* as the loader has it, which may be relative */
    uintptr_t bias;       /* an address less this is a symbol's value */
    uint64_t fingerprint; /* of a library's first bytes, which hold its build ID; else 0 */
    Counter generation;   /* the last mprec_generation in which it was known to be loaded */
} Object;

/* Goes up whenever a library may have been unloaded, after which its addresses may be another's. */
extern MPREC_HIDDEN Counter mprec_generation;

/* These go around each dlclose. */
void mprec_objects_begin_unload(void);
void mprec_objects_end_unload(void);

/* A counter that equals mprec_generation while @object (or NULL) is known to be loaded. */
const Counter *mprec_object_generation(const Object *object);

/* Finds or adds to @known the object that holds @address. NULL if none does, or on failure. */
const Object *mprec_object_find(Object **known, Arena *arena, const void *address);

bool mprec_object_same_file(const Object *a, const Object *b);

/* A hash of the first FINGERPRINT_SIZE bytes of an ELF file. Never 0. */
uint64_t mprec_fingerprint(const void *start);
