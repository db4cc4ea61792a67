#include "mprec-thread.h"

enum {
    FRAMES_PER_BLOCK = 128
};

MPREC_THREAD_LOCAL Local mprec_local;

Thread *mprec_thread_new(void)
{
    Thread *thread = mprec_pages_new(sizeof *thread);

    if (thread == NULL)
        return NULL;
    mprec_tree_init(&thread->tree);
    thread->reads_only_cycles = mprec_cycle_length != 0 && !mprec_settings.measures[CPU_CLOCK];
    thread->stack = MPREC_OWN_STACK;
    thread->base.scope =
        (Scope){ .node = &thread->tree.root, .has_node = true, .position.address = UINTPTR_MAX };
    thread->base.outer = thread->base.anchor = &thread->base;
    mprec_thread_set_top(thread, &thread->base);
    return thread;
}

void mprec_thread_free(Thread *thread)
{
    mprec_tree_clear(&thread->tree);
    mprec_arena_clear(&thread->frames);
    mprec_pages_free(thread, sizeof *thread);
}

uint64_t mprec_thread_read_clock(const Thread *thread, Clock clock)
{
    if (!mprec_settings.measures[clock])
        return 0;
    return clock == WALL_CLOCK ? mprec_clock_wall() : mprec_clock_read(thread->cpu_clock);
}

uint64_t mprec_thread_pending_time(const Thread *thread, const Node *node, Clock clock)
{
    if (node != thread->current)
        return 0;

    uint64_t until = thread->state >= FORKED ? mprec_thread_read_clock(thread, clock)
                                             : thread->stopped_at[clock];
    return mprec_clock_span(thread->charged_until[clock], until);
}

void mprec_thread_skip_time(Thread *thread)
{
    for (Clock clock = WALL_CLOCK; clock < N_CLOCKS; clock++)
        mprec_counter_set(&thread->charged_until[clock], mprec_thread_read_clock(thread, clock));
}

void mprec_thread_track_entry(Thread *thread, Frame *frame)
{
    MergedCost *cost = frame->scope.has_node ? &frame->scope.node->function->merged : NULL;

    if (cost == NULL || (cost->outermost != NULL && cost->outermost != frame)) {
        frame->anchor = frame->outer->anchor;
        return;
    }
    frame->anchor = frame;
    atomic_store_explicit(&cost->outermost, frame, memory_order_release);
    for (Clock clock = WALL_CLOCK; clock < N_CLOCKS; clock++)
        mprec_counter_set(&cost->at_entry[clock], thread->merged_time[clock]);
}

static void track_exit(Thread *thread, const Frame *frame)
{
    MergedCost *cost = frame->scope.has_node ? &frame->scope.node->function->merged : NULL;

    if (cost == NULL || cost->outermost != frame)
        return;
    for (Clock clock = WALL_CLOCK; clock < N_CLOCKS; clock++)
        mprec_counter_add(&cost->times[clock], thread->merged_time[clock] - cost->at_entry[clock]);
    atomic_store_explicit(&cost->outermost, NULL, memory_order_release);
}

void mprec_thread_count(Thread *thread, const char *metric, uint64_t amount)
{
    const Frame *top = thread->top;

    mprec_tree_count(&thread->tree, &top->scope.node->counts, metric, amount);
    if (!top->scope.node->is_merged)
        return;

    /* The frame's own anchor may not be set yet, if this is a signal handler. */
    for (const Frame *frame = top; frame != &thread->base; frame = frame->outer->anchor) {
        MergedCost *cost = &frame->scope.node->function->merged;

        if (frame->scope.has_node && cost->outermost == frame)
            mprec_tree_count(&thread->tree, &cost->counts, metric, amount);
    }
}

static Node *intern(Thread *thread, Node *caller, ScopeKind kind, const void *what)
{
    Node *node = mprec_tree_intern(&thread->tree, caller, kind, what);

    if (node != NULL && node->is_merged && !thread->tracks_inclusive) {
        thread->tracks_inclusive = true;
        for (Frame *frame = &thread->base; frame != thread->top; frame = frame->inner)
            mprec_thread_track_entry(thread, frame->inner);
    }
    return node;
}

MPREC_RARE static Node *intern_untimed(Thread *thread, Node *caller, ScopeKind kind,
                                       const void *what)
{
    Guard guard;

    if (thread->tree.has_lost[LOST_TO_MEMORY])
        return NULL;

    /* This takes far longer than the overhead that is allowed for, so no scope pays for it. */
    mprec_thread_charge(thread);
    mprec_guard_enter(&guard);
    Node *node = intern(thread, caller, kind, what);
    mprec_thread_skip_time(thread);
    mprec_guard_leave(&guard);
    return node;
}

MPREC_RARE static Frame *grow(Thread *thread, Frame *last)
{
    Guard guard;

    if (thread->tree.has_lost[LOST_TO_MEMORY])
        return NULL;
    mprec_guard_enter(&guard);
    if (last->inner == NULL) {
        Frame *block = mprec_arena_alloc(&thread->frames, FRAMES_PER_BLOCK * sizeof *block);

        if (block == NULL)
            thread->tree.has_lost[LOST_TO_MEMORY] = true;
        for (int i = 0; block != NULL && i < FRAMES_PER_BLOCK; i++) {
            block[i].anchor = &thread->base;
            block[i].outer = i > 0 ? &block[i - 1] : last;
            block[i].outer->inner = &block[i];
        }
    }
    mprec_guard_leave(&guard);
    return last->inner;
}

/* What takes the cost of a scope inside @outer that has no node of its own. */
static Node *substitute_node(Thread *thread, const Frame *outer)
{
    return outer == &thread->base ? &thread->tree.unattributed : outer->scope.node;
}

mprofc_scope mprec_thread_open(Thread *thread, ScopeKind kind, const void *what,
                               const Position *position)
{
    Frame *outer = thread->top;
    Frame *frame = outer->inner != NULL ? outer->inner : grow(thread, outer);

    if (frame == NULL)
        return 0;

    Scope scope = { .key = kind == BY_NAME ? mprec_tree_find_named(&thread->tree, what) : what,
                    .position = *position,
                    .kind = kind };
    if (outer->scope.has_node) {
        scope.node = mprec_tree_find(&thread->tree, outer->scope.node, scope.key);
        if (scope.node == NULL)
            scope.node = intern_untimed(thread, outer->scope.node, kind, what);
    }
    scope.has_node = scope.node != NULL;
    if (scope.has_node) {
        mprec_counter_add(&scope.node->calls, 1);
        scope.timed = mprec_settings.measures[WALL_CLOCK] ? scope.node->function : NULL;
    } else {
        scope.node = substitute_node(thread, outer);
    }
    scope.start = mprec_thread_charge(thread);

    mprofc_scope serial = mprec_thread_push(thread, frame, scope);
    if (thread->tracks_inclusive)
        mprec_thread_track_entry(thread, frame);
    return serial;
}

void mprec_thread_pop(Thread *thread, const Frame *frame, uint64_t now)
{
    Function *timed = frame->scope.timed;
    uint64_t latency = mprec_clock_span(frame->scope.start, now);

    if (thread->tracks_inclusive)
        track_exit(thread, frame);
    mprec_thread_set_top(thread, frame->outer);
    if (timed != NULL)
        mprec_tree_add_latency(&thread->tree, timed, latency);
}

void mprec_thread_unwind(Thread *thread, Frame *survivor)
{
    uint64_t last_event = thread->charged_until[WALL_CLOCK];

    for (const Frame *frame = thread->top; frame != survivor && frame != &thread->base;
         frame = frame->outer)
        mprec_thread_pop(thread, frame, last_event);
}

void mprec_thread_drop_scopes(Thread *thread)
{
    for (Frame *frame = thread->top; thread->tracks_inclusive && frame != &thread->base;
         frame = frame->outer)
        track_exit(thread, frame);
    mprec_thread_set_top(thread, &thread->base);
}

void mprec_thread_reopen(Thread *thread, const Scope *scope, bool is_foreign)
{
    Frame *outer = thread->top;
    Frame *frame = outer->inner != NULL ? outer->inner : grow(thread, outer);

    if (frame == NULL)
        return;
    frame->scope = *scope;
    if (is_foreign) {
        bool is_hook = scope->kind == BY_HOOK;
        Node *node = NULL;

        if (scope->has_node && outer->scope.has_node)
            node = intern(thread, outer->scope.node, is_hook ? BY_HOOK : BY_NAME,
                          is_hook ? scope->key : &scope->node->function->names);
        frame->scope.has_node = node != NULL;
        frame->scope.timed = NULL;
        frame->scope.node = node != NULL ? node : substitute_node(thread, outer);
    }
    mprec_thread_set_top(thread, frame);
    if (thread->tracks_inclusive)
        mprec_thread_track_entry(thread, frame);
}

void mprec_thread_apply_stop(Thread *thread)
{
    for (Clock clock = WALL_CLOCK; clock < N_CLOCKS; clock++)
        mprec_thread_charge_until(thread, clock, thread->stopped_at[clock]);
    mprec_thread_drop_scopes(thread);
    thread->stack = MPREC_OWN_STACK;
    if (thread->is_discarded) {
        mprec_tree_clear(&thread->tree);
        thread->tracks_inclusive = thread->is_discarded = false;
    }
}

void mprec_thread_restart_in_child(Thread *thread)
{
    const Frame *top = thread->top;

    /* The old tree is left as it is: its pages are shared with the parent, and cost nothing. */
    mprec_tree_init(&thread->tree);
    thread->tracks_inclusive = false;
    mprec_thread_set_top(thread, &thread->base);
    while (thread->top != top) {
        Scope scope = thread->top->inner->scope;

        mprec_thread_reopen(thread, &scope, true);
    }
    mprec_thread_skip_time(thread);
}
