#include "run/mp-executable.h"

#include "symbols/mp-elf-file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MIN_FUNCTION_BYTES = 40, /* in a shorter one, the middle may be in the prologue or epilogue */
    MAX_FUNCTIONS = 2000,
    MAX_SHEBANG_BYTES = 256,
    X86_64_RBP = 6,
    I386_EBP = 5,
};

/* A function without a frame pointer hides its caller, so few may lack one. */
static const double MIN_SHARE_WITH_FRAME_POINTER = 0.9;

static const double MIN_SHARE_OF_INTERPRETER = 0.2; /* of a profile's functions */

typedef struct {
    MpTraits traits;
    Dwarf_CFI *rules; /* NULL if they need not be looked at */
    Dwarf_Word frame_register;
    guint functions, with_frame_pointer;
} Survey;

static void survey_frame(Survey *survey, Dwarf_Addr address)
{
    Dwarf_Frame *frame;
    Dwarf_Op *operations;
    size_t count;

    if (dwarf_cfi_addrframe(survey->rules, address, &frame) != 0)
        return;
    survey->functions++;
    if (dwarf_frame_cfa(frame, &operations, &count) == 0 && count > 0 &&
        operations[0].atom == DW_OP_bregx && operations[0].number == survey->frame_register)
        survey->with_frame_pointer++;
    free(frame);
}

static void survey_symbols(Survey *survey, Elf *elf, const char *table)
{
    GElf_Shdr header;
    Elf_Scn *section = mp_elf_find_section(elf, table, &header);
    Elf_Data *data = section != NULL ? elf_getdata(section, NULL) : NULL;
    GElf_Sym symbol;

    for (int i = 0; data != NULL && gelf_getsym(data, i, &symbol) != NULL; i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);

        if (name == NULL || GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
            continue;
        if (g_str_has_prefix(name, "mprofc_") || g_str_has_prefix(name, "mprec_"))
            survey->traits |= MP_TRAIT_RECORDER;
        if (strcmp(name, "__monstartup") == 0)
            survey->traits |= MP_TRAIT_GMON;
        if (strcmp(name, "fork") == 0 || strcmp(name, "_Fork") == 0)
            survey->traits &= ~(MpTraits)MP_TRAIT_CANNOT_FORK;
        if (survey->rules != NULL && survey->functions < MAX_FUNCTIONS &&
            symbol.st_size >= MIN_FUNCTION_BYTES && strcmp(name, "_start") != 0)
            survey_frame(survey, symbol.st_value + symbol.st_size / 2);
    }
}

static gboolean needs_recorder(Elf *elf)
{
    GElf_Shdr header;
    MpText names = mp_elf_section_bytes(mp_elf_find_section(elf, ".dynstr", &header));
    static const char LIBRARY[] = "libmprofc-record";

    return names.len > 0 && memmem(names.data, names.len, LIBRARY, strlen(LIBRARY)) != NULL;
}

/* Only on x86 do compilers leave frame pointers out, where DWARF stacks can also be read. */
MpTraits mp_executable_traits(const char *path)
{
    Elf *elf = mp_elf_open(path, NULL);
    GElf_Ehdr header;
    GElf_Shdr interpreter;
    Survey survey = { 0 };

    if (elf == NULL)
        return 0;
    if (mp_elf_find_section(elf, ".interp", &interpreter) == NULL)
        survey.traits |= MP_TRAIT_CANNOT_FORK;
    if (gelf_getehdr(elf, &header) != NULL &&
        (header.e_machine == EM_X86_64 || header.e_machine == EM_386)) {
        survey.rules = dwarf_getcfi_elf(elf);
        survey.frame_register = header.e_machine == EM_386 ? I386_EBP : X86_64_RBP;
    }
    survey_symbols(&survey, elf, ".symtab");

    /* A stripped program may be a shell, whose frames say nothing of what it starts. */
    if (survey.rules == NULL ||
        survey.with_frame_pointer > survey.functions * MIN_SHARE_WITH_FRAME_POINTER)
        survey.traits |= MP_TRAIT_FRAME_POINTERS;
    survey_symbols(&survey, elf, ".dynsym");
    if (needs_recorder(elf))
        survey.traits |= MP_TRAIT_RECORDER;
    if (survey.rules != NULL)
        dwarf_cfi_end(survey.rules);
    elf_end(elf);
    return survey.traits;
}

static const struct {
    const char *profiler;
    const char *names, *libraries; /* regular expressions */
    MpTraits traits;
} RUNTIMES[] = {
    { "node", "node|nodejs", "libnode", MP_TRAIT_NODE },
    { "python", "python[0-9.]*", "libpython[0-9.]*", MP_TRAIT_PYTHON },
    { "java", "java", "libjvm", MP_TRAIT_JAVA },
};

/* @line is a program's path, or the first line of a script. */
static MpTraits runtime_traits(const char *line)
{
    for (gsize i = 0; i < G_N_ELEMENTS(RUNTIMES); i++) {
        g_autofree char *pattern =
            g_strdup_printf("^#!.*[/ ](%1$s)(\\s|$)|^/(.*/)?(%1$s)$", RUNTIMES[i].names);

        if (g_regex_match_simple(pattern, line, G_REGEX_RAW, 0))
            return RUNTIMES[i].traits;
    }
    return 0;
}

gboolean mp_is_interpreter(const char *path)
{
    return runtime_traits(path) != 0;
}

void mp_warn_of_interpreter(MpProfile *profile)
{
    for (gsize i = 0; i < G_N_ELEMENTS(RUNTIMES); i++) {
        g_autofree char *pattern = g_strdup_printf("(^|/)(%s|(%s)\\.so[0-9.]*)$", RUNTIMES[i].names,
                                                   RUNTIMES[i].libraries);
        g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
        guint32 count = 0;

        for (MpFunctionId id = 0; id < profile->n_functions; id++) {
            const char *object = profile->functions[id].object;

            count += object != NULL && g_regex_match(regex, object, 0, NULL) ? 1 : 0;
        }
        if (count > profile->n_functions * MIN_SHARE_OF_INTERPRETER)
            mp_warn(profile->warnings, "interpreter",
                    "many of these functions are the interpreter's; to see those of the program "
                    "that it ran, add --with %s",
                    RUNTIMES[i].profiler);
    }
}

static MpTraits interpreter_traits(const char *path)
{
    char line[MAX_SHEBANG_BYTES];
    FILE *file = fopen(path, "re");

    if (file == NULL)
        return 0;

    MpTraits traits = fgets(line, sizeof line, file) != NULL ? runtime_traits(line) : 0;
    (void)fclose(file);
    return traits;
}

gboolean mp_command_traits(const MpCommand *command, MpTraits *out_traits, GError **error)
{
    const char *name = command->argv[0];
    g_autofree char *path = mp_command_find_program(command, name);
    g_autofree char *here = g_build_filename(command->folder, name, NULL);

    if (path == NULL)
        return mp_fail(error, MP_ERROR_IO, "%s: %s", name,
                       strchr(name, '/') != NULL ? "no such program, or it is not executable"
                       : g_file_test(here, G_FILE_TEST_IS_EXECUTABLE)
                           ? "not in PATH; for the file in this folder, put ./ before its name"
                           : "no such program in PATH");
    *out_traits = mp_executable_traits(path) | runtime_traits(path) | interpreter_traits(path);
    return TRUE;
}
