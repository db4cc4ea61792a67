/* What a program was built for, or runs on. */
#pragma once
#include "model/mp-profile.h"
#include "run/mp-command.h"

typedef enum {
    MP_TRAIT_RECORDER = 1 << 0,       /* it is linked with the recording library */
    MP_TRAIT_GMON = 1 << 1,           /* it was built with -pg */
    MP_TRAIT_FRAME_POINTERS = 1 << 2, /* they give whole stacks, or nothing else could */
    MP_TRAIT_NODE = 1 << 3,
    MP_TRAIT_PYTHON = 1 << 4,
    MP_TRAIT_JAVA = 1 << 5,
    MP_TRAIT_CANNOT_FORK = 1 << 6, /* it is static, and lacks that function */
} MpTraits;

/* Of the ELF file at @path; none for any other file. */
MpTraits mp_executable_traits(const char *path);

/* Whether the absolute @path has the name of Python, Node or Java. */
gboolean mp_is_interpreter(const char *path);

/* Warns if @profile shows an interpreter's own code, in place of the functions that it ran. */
void mp_warn_of_interpreter(MpProfile *profile);

/* Of the program that @command starts, or of its interpreter. Fails if there is no such program. */
gboolean mp_command_traits(const MpCommand *command, MpTraits *out_traits, GError **error);
