/* Saving the profile. */
#pragma once
#include "mprec-text.h"

typedef struct {
    const char *pattern;    /* a path, in which %p is the process id and %% is % */
    const char *folder;     /* where a relative path starts; NULL or empty for the working folder */
    bool must_name_process; /* adds .%p to a file's name that has no %p */
} Destination;

/* A file is replaced whole or not at all. Returns 0 or an error number. */
int mprec_file_save(const Destination *destination, const Text *text);
