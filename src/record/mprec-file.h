/* Saving a profile. Those that return an int return 0 or an error number. */
#pragma once
#include "mprec-text.h"

/* Adds @pattern to @path, with %p as the process id and %% as %. Returns whether it had a %p. */
bool mprec_path_expand(Text *path, const char *pattern, unsigned process);

/* Where the last component of @path starts. */
const char *mprec_base_name(const char *path);

/* Adds what is before that in @file to @path. */
void mprec_path_add_folder(Text *path, const char *file);

/* A device, a pipe or one of the program's descriptors must be written to, not replaced. */
bool mprec_file_is_stream(const char *path);

/* @timeout is as for mprec_write_all. */
int mprec_file_append(const char *path, const Text *text, int timeout);

/* Atomically replaces a file with @head and then @body. A symbolic link stays one. */
int mprec_file_replace(const char *path, const Text *head, const Text *body);
int mprec_file_remove(const char *path);
