/*
 * Just enough of x86's calls and jumps to decide what a gmon.out leaves open. Bytes are matched,
 * not decoded, so a caller must check that a target is one that it expects.
 */
#pragma once
#include "symbols/mp-image.h"

/* Returns: (nullable): the section that holds @address, if its bytes are available and are x86. */
const MpCodeSection *mp_x86_find_code(const MpImage *image, guint64 address);

/*
 * Finds the first direct call that returns to @address or later, and before @end. Moves @address
 * there and returns where the call goes; or 0 if there is none.
 */
guint64 mp_x86_next_call(const MpCodeSection *code, guint64 *address, guint64 end);

/*
 * Of the @count addresses from @first on, at most 32, those that a call through a register or
 * through memory returns to: bit i stands for @first + i.
 */
guint32 mp_x86_indirect_returns(const MpCodeSection *code, guint64 first, guint count);

/* Whether a call such as compilers make to mcount returns to @address. */
gboolean mp_x86_follows_call(const MpCodeSection *code, guint64 address);

/* Whether there is a direct jump to @target from @start up to @end. */
gboolean mp_x86_jumps_to(const MpCodeSection *code, guint64 start, guint64 end, guint64 target);
