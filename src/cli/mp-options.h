/* Options as tables, which give both the parser and --help. */
#pragma once
#include "base/mp-output.h"

#include <stddef.h>

/* Stores an option's @value, which is NULL if it has none, in @field. */
typedef gboolean (*MpApplyFunc)(gpointer field, const char *value, GError **error);

/* A table ends with a row of zeros. */
typedef struct {
    const char *name;     /* long, without its dashes; or NULL */
    char letter;          /* or 0 */
    const char *argument; /* its name in --help: "FILE", "[SYMSPEC]" if optional; NULL for none */
    MpApplyFunc apply;
    gsize offset;     /* of the field within the group's target */
    const char *help; /* NULL keeps it out of --help */
} MpOption;

/* A list of groups ends with a row of zeros. */
typedef struct {
    const char *title; /* NULL goes on under the title before */
    const MpOption *options;
    gpointer target;
    GString *given; /* optional: gets the options that were given, as " --name VALUE" for a shell */
} MpOptionGroup;

typedef struct {
    const char *name;    /* "mprofc diff" */
    const char *usage;   /* what --help prints before the options */
    const char *closing; /* and after them */
    const MpOptionGroup *groups;
} MpCommandLine;

typedef enum {
    MP_PARSE_FAILED,
    MP_PARSE_ANSWERED, /* --help or --version has been printed */
    MP_PARSE_READY,
} MpParseResult;

/*
 * Applies each option, in order. Operands may come between options, and are then @argv from
 * @out_first_operand on. -h, -?, --help and --version are there unless a table takes them.
 */
MpParseResult mp_options_parse(const MpCommandLine *line, int argc, char **argv,
                               int *out_first_operand, GError **error);

/* Ways to apply an option, by the type of its field. */
gboolean mp_option_set(gpointer field, const char *value, GError **error);      /* gboolean */
gboolean mp_option_unset(gpointer field, const char *value, GError **error);    /* gboolean */
gboolean mp_option_string(gpointer field, const char *value, GError **error);   /* const char * */
gboolean mp_option_positive(gpointer field, const char *value, GError **error); /* gint64 */
gboolean mp_option_amount(gpointer field, const char *value, GError **error);   /* MpAmount */

/* const char *: for an option where dropping the first of two values could hide a regression. */
gboolean mp_option_once(gpointer field, const char *value, GError **error);

/* GPtrArray *: made on first use, and then to be freed by the table's owner. */
gboolean mp_option_append(gpointer field, const char *value, GError **error);
