// Finds the roots of a running program that tenure lowered. Link with libtenure_runtime.a.
// On wasm32, it lacks the functions for generated code and for fibers.
// Generated from src/capi by: UPDATE_EXPECT=1 cargo test -p tenure-capi --test header

#ifndef TENURE_RUNTIME_H
#define TENURE_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The frames of a thread that is inside `tenure_capture`, or of a suspended stack.
typedef struct TenureContext TenureContext;

// The stacks that are suspended. Any thread may use it.
typedef struct TenureFibers TenureFibers;

// Finds the roots of threads, and keeps a list of global ones. One thread may use it at a time.
typedef struct TenureRoots TenureRoots;

// Receives a slot that holds a reference, and the root's `llvm.gcroot` metadata or NULL.
// A moving collector stores the object's new address in the slot.
typedef void (*TenureVisitor)(void **slot, const void *metadata, void *data);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Creates a root finder. Keep it for the life of the process: it caches what it learns.
TenureRoots *tenure_roots_new(void);

// Frees a root finder. NULL is allowed.
void tenure_roots_free(TenureRoots *roots);

// Sends the roots of one address space to `visitor`, in place of the one that a visit names. It is
// for compressed references, whose slots have 32 bits, and for strategies whose whole references
// are of several encodings. Other roots carry no space.
void tenure_roots_set_visitor(TenureRoots *roots, uint32_t space, TenureVisitor visitor);

// Calls `body` with the frames of this thread's callers. Until it returns, any thread may walk
// them. `shadow_stack` is this thread's `llvm_gc_root_chain`, or NULL if the program has none.
void tenure_capture(const void *shadow_stack,
                    void (*body)(const TenureContext *thread, void *data),
                    void *data);

// Calls `visitor` once for each root of `thread` that is not null, then moves derived pointers
// with their bases. Returns the number of managed frames. If a frame cannot be walked, prints
// why and aborts.
size_t tenure_roots_visit(TenureRoots *roots,
                          const TenureContext *thread,
                          TenureVisitor visitor,
                          void *data);

// Like `tenure_roots_visit`, for a collector that queues slots and updates them later. It must
// call `tenure_roots_update_derived` before the thread resumes.
size_t tenure_roots_scan(TenureRoots *roots,
                         const TenureContext *thread,
                         TenureVisitor visitor,
                         void *data);

// Moves the derived pointers of all scanned threads with their bases.
void tenure_roots_update_derived(TenureRoots *roots);

// Makes `slot` a global root. It must stay readable until it is removed.
void tenure_roots_add_global(TenureRoots *roots, void **slot);

// Undoes `tenure_roots_add_global`, and returns whether that had been called.
bool tenure_roots_remove_global(TenureRoots *roots, void **slot);

// Makes `count` slots, `stride` bytes apart, global roots, as the hook `off-heap.add` asks. They
// must stay readable until they are removed. Returns false if this replaces a run at `first`.
bool tenure_roots_add_run(TenureRoots *roots, void *first, size_t count, size_t stride);

// Undoes `tenure_roots_add_run`, and returns whether that had been called.
bool tenure_roots_remove_run(TenureRoots *roots, void *first);

// Calls `visitor` once for each global root that is not null: those that lowering listed in the
// executable, its loaded libraries and registered code, and those that were added.
void tenure_roots_visit_globals(const TenureRoots *roots, TenureVisitor visitor, void *data);

// Why a call last failed. The text lasts until another fails. On wasm32, where a walk that fails
// cannot print, the host may ask after the trap.
const char *tenure_roots_error(const TenureRoots *roots);

// Calls `visitor` once for each reference in a coroutine's frame that is not null. `table` is what
// `tenure.frame_roots` gave.
void tenure_trace_frame(const void *table, TenureVisitor visitor, void *data);

// Adds the frames and the globals of a module that a JIT has loaded, before any of its code runs.
// `tables` is the address of the symbol that `tenure lower --jit` exports. If it returns false,
// `tenure_roots_error` says why.
bool tenure_roots_add_code(TenureRoots *roots, const void *tables);

// Lets walks cross generated code that holds no references, such as that of another compiler. If
// it returns false, `tenure_roots_error` says why.
bool tenure_roots_add_unmanaged_code(TenureRoots *roots, const void *start, size_t size);

// Undoes either of those, and returns whether it had been called. Call it before the code is freed,
// when none of it is on a stack.
bool tenure_roots_remove_code(TenureRoots *roots, const void *address);

// Adds only the relocated stack map section of generated code, and returns a number for it. Returns 0
// if the map is malformed or conflicts with another; `tenure_roots_error` then says why.
uint64_t tenure_roots_register(TenureRoots *roots,
                               const void *section,
                               size_t size);

// Forgets a map before its code is freed, and returns whether it was registered.
bool tenure_roots_unregister(TenureRoots *roots, uint64_t map);

// Creates a set of suspended stacks. `chain` gives the address of the calling thread's
// `llvm_gc_root_chain`, as `tenure_root_chain` does. It is NULL if the program has no shadow frames.
TenureFibers *tenure_fibers_new(void **(*chain)(void));

// Frees a set, none of whose stacks may be resumed afterwards. NULL is allowed.
void tenure_fibers_free(TenureFibers *fibers);

// Calls `body` as the oldest frame of a new stack: walks end there.
void tenure_fibers_enter(const TenureFibers *fibers, void (*body)(void *data), void *data);

// Calls `away`, which switches to another stack and returns when one switches back, on any thread.
// Until then this stack is suspended, whether it is a fiber's or a thread's own.
void tenure_fibers_suspend(const TenureFibers *fibers, void (*away)(const TenureContext *stack,
                                                                    void *data), void *data);

// Drops a stack that will never be resumed, before its memory is freed. `stack` is what its `away`
// got. Returns whether it was suspended.
bool tenure_fibers_forget(const TenureFibers *fibers, const TenureContext *stack);

// `tenure_roots_visit` for each suspended stack. The visitor must not use `fibers`.
size_t tenure_roots_visit_fibers(TenureRoots *roots,
                                 const TenureFibers *fibers,
                                 TenureVisitor visitor,
                                 void *data);

// `tenure_roots_scan` for each suspended stack. The visitor must not use `fibers`.
size_t tenure_roots_scan_fibers(TenureRoots *roots,
                                const TenureFibers *fibers,
                                TenureVisitor visitor,
                                void *data);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TENURE_RUNTIME_H */
