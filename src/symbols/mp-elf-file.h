/* Opening ELF files, and finding the debug file that was split off from one. */
#pragma once
#include "base/mp-error.h"

#include <gelf.h>

/* Returns: (transfer full): for elf_end. It holds no file descriptor. */
Elf *mp_elf_open(const char *path, GError **error);

/* Returns: (transfer full) (nullable). @bytes must outlive it, and libelf may write to them. */
Elf *mp_elf_open_memory(char *bytes, gsize len);

/* Returns: (nullable): the first section called @name that has content, with its header. */
Elf_Scn *mp_elf_find_section(Elf *elf, const char *name, GElf_Shdr *out_header);

/* Returns: (nullable): the first section of code after @section, which is NULL at the start. */
Elf_Scn *mp_elf_next_code_section(Elf *elf, Elf_Scn *section, GElf_Shdr *out_header);

/* Returns: (transfer full): by section, up to the last that holds code, whether it does. */
GByteArray *mp_elf_mark_code_sections(Elf *elf);

/* Makes the section called @name, if there is one, seem empty. The file is not changed. */
void mp_elf_hide_section(Elf *elf, const char *name);

/* The content of @section, which may be NULL; empty if it has none. */
MpText mp_elf_section_bytes(Elf_Scn *section);

/* Empty if @elf has none. */
MpText mp_elf_build_id(Elf *elf);

/* Returns: (transfer full): "ROOT/.build-id/ab/cdef...SUFFIX". */
char *mp_build_id_path(const char *root, MpText id, const char *suffix);

/* Where distributions install debug files. */
#define MP_DEBUG_ROOT "/usr/lib/debug"

/*
 * Returns: (transfer full) (nullable): the debug file of @elf, which is at @path. It is looked for
 * where GDB looks, beside @path and under @root, and must have the right build id or checksum.
 */
Elf *mp_elf_open_debug_file(Elf *elf, const char *path, const char *root);
