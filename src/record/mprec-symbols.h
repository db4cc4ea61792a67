/* The symbols of an ELF file. libelf would read them, but the recorder depends on libc alone. */
#pragma once
#include "mprec-objects.h"

/* The strings last until the visit returns. */
typedef struct {
    uintptr_t value;
    const char *name;
    const char *file; /* empty unless the function is static */
    int rank;         /* of several names for one address, the highest is the best */
} Symbol;

typedef void SymbolVisitor(const Symbol *symbol, void *data);

/* Visits each function in the object's symbol table: none, if the file is gone or has changed. */
void mprec_symbols_walk(const Object *object, SymbolVisitor *visit, void *data);
