/* Mercury's labels, from both of its C back ends, taken apart. */
#pragma once
#include "base/mp-text.h"

typedef enum {
    MP_PROCEDURE_ORDINARY,
    MP_PROCEDURE_UNIFY, /* these three belong to a type, which @name names */
    MP_PROCEDURE_COMPARE,
    MP_PROCEDURE_INDEX,
    MP_PROCEDURE_LAMBDA, /* these three come from a line of the procedure that @name names */
    MP_PROCEDURE_DEFORESTATION,
    MP_PROCEDURE_ACCUMULATOR,
} MpProcedureKind;

/* Texts point into the label or into @decoded. Numbers that are absent are -1. */
typedef struct {
    MpProcedureKind kind;
    gboolean is_function;
    MpText module; /* still with "__" between its parts */
    MpText name;
    gint64 arity, mode;
    gint64 line, sequence;
    MpText type_specialization;
    gint64 specialization;
    gint64 unused_args; /* the mode that lost them */
    gboolean extra_unused;
    gint64 label;
    gboolean escaped_module;
    char decoded[2048];
} MpProcedure;

/* Fails if @label fits no rule. */
gboolean mp_procedure_parse(MpText label, MpProcedure *out_procedure);

/* Appends the module as it is written in Mercury: "tree.balanced". */
void mp_procedure_module(const MpProcedure *procedure, GString *out);
