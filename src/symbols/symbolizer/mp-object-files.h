/*
 * Finds the files that describe a recorded object. A file that may be of another build is never
 * used, since it would give names that look right and are wrong.
 */
#pragma once
#include "symbols/symbolizer/mp-object-id.h"

#include <gelf.h>

/* Once it is made, any thread may use it. */
typedef struct MpObjectFiles MpObjectFiles;

typedef enum {
    MP_OBJECT_FOUND,
    MP_OBJECT_MISSING,
    MP_OBJECT_OTHER_BUILD, /* the file at its path has another build id */
    MP_OBJECT_CHANGED,     /* no build id was recorded, and the file has been replaced or written */
} MpObjectStatus;

typedef struct {
    MpObjectStatus status;
    Elf *elf;   /* or NULL */
    char *path; /* or NULL */
} MpObjectFile;

/* Returns: (transfer full): the folder in which perf keeps copies of the files that it has seen. */
char *mp_find_build_id_cache(void);

/* The strings of @machine must outlive it. */
MpObjectFiles *mp_object_files_new(const MpRecordedMachine *machine);
void mp_object_files_free(MpObjectFiles *files);

/* Opens the ELF file of a program, a library, the vDSO or the kernel. */
MpObjectFile mp_object_files_open(const MpObjectFiles *files, const MpObjectId *id);

/* Returns: (transfer full) (nullable): the debug file that was split off from @file. */
Elf *mp_object_files_open_debug(const MpObjectFiles *files, const MpObjectFile *file);

/* Returns: (transfer full): where the list of symbols of the kernel @id may be, best first. */
GStrv mp_object_files_kallsyms(const MpObjectFiles *files, const MpObjectId *id);

/* Whether the running kernel has another build of the module @id, which it calls @name. */
gboolean mp_object_files_module_differs(const MpObjectId *id, const char *name);

/* Returns: (transfer full): where @path of the recorded machine is here. */
char *mp_object_files_path(const MpObjectFiles *files, const char *path);
