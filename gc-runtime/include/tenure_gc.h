// The functions of a collector for code that tenure lowered. Link with libtenure_stress.a to test,
// and with libtenure_mmtk.a or Boehm's collector to ship. docs/collectors.md is the guide.
//
// Only a function that says "May collect" can move or free an object. A mistake that the collector
// notices ends the process with one line and status 70.

#ifndef TENURE_GC_H
#define TENURE_GC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// C that tenure lowers, with --adopt, defines this as its managed address space. Other C must keep
// a reference in a handle across each call that may collect.
#ifdef TENURE_SPACE
typedef void __attribute__((address_space(TENURE_SPACE))) *TenureRef;
#else
typedef void *TenureRef;
#endif

#ifdef __cplusplus
extern "C" {
#endif

// ---- Describing the program, before its first allocation. Saying the same again does nothing.

// The tags of an address space, as the keys of the same names. If one space has tags, call it for
// each that holds whole references.
void tenure_use_tags(uint32_t space, uint64_t mask, uint64_t immediate_bits, const uint64_t *pointer_tags,
                     size_t count);

// Gives reference fields 32 bits, and stores the heap's base in `base`. If that is NULL, the base is 0.
void tenure_use_compression(uint32_t shift, uint64_t *base);

// Says whether a module has the write barrier. The built-in strategies make this call and the two
// above for each module that they lower.
void tenure_use_barrier(int32_t is_present);

// Receives the address of a field and its address space. Space 0 stands for the program's only
// one or, after tenure_use_compression, for the compressed one.
typedef void (*TenureFieldVisitor)(void *field, uint32_t space, void *data);
// All the bytes of an object, as tenure_new was told.
typedef size_t (*TenureSize)(const void *object);
// Calls `visit(field, space, data)` for each field of an object that may hold a reference.
typedef void (*TenureTrace)(void *object, TenureFieldVisitor visit, void *data);

// Describes objects by callbacks. An object starts with an 8-byte header of the program's own, and
// references point `prefix` bytes after that start. The callbacks get the same address, untagged.
// They run on any thread during a collection, so they must not be lowered or call this header's
// functions, and may read no object but the one that they are given.
void tenure_use_layout(size_t prefix, TenureSize size, TenureTrace trace);

// The objects of one type: a fixed part, then any number of elements.
typedef struct TenureShape {
  uint32_t size;                  // Of the fixed part, with the prefix.
  uint32_t space;                 // Of its references, as for TenureFieldVisitor.
  const int32_t *fields;          // Where they lie, counted from the address in a reference.
  uint32_t field_count;
  uint32_t element_size;          // 0 if there are no elements.
  const int32_t *element_fields;  // Where references lie in each element.
  uint32_t element_field_count;
  int32_t length_offset;          // Of a uint32_t that counts the elements. It may be in the header.
} TenureShape;

// Describes objects by a table, which is copied. The bits `index_mask` of a header number its shape.
void tenure_use_shapes(size_t prefix, uint64_t index_mask, const TenureShape *shapes, size_t count);

// ---- Allocating

// For a program with no layout of its own: that many references, then raw data, all zero. May collect.
TenureRef tenure_alloc(size_t references, size_t bytes);

// For a program with one: `bytes` in all, which are `header` and then zeros. Store whatever else
// the layout reads before the next safepoint. May collect.
TenureRef tenure_new(uint64_t header, size_t bytes);

// The write barrier, which lowering adds. Other code calls the first after it stores a reference in
// an object, and the second before it copies some there. `object` has no tag.
void tenure_write(TenureRef object, TenureRef slot, TenureRef value);
void tenure_copy(TenureRef object, TenureRef destination, size_t bytes);

// A safepoint. May collect.
void tenure_poll(void);

// Collects the whole heap, so it counts as "May collect".
void tenure_collect(void);

// Sets the most bytes that the heap's objects may occupy. It may be changed at any time.
void tenure_limit_heap(size_t bytes);

// Runs when an allocation finds no room, on its thread. It may throw, jump, end the process, or
// return whether to try again. Without one, or after false, the process ends. Before it allocates, it
// should let go of something or raise the limit.
typedef bool (*TenureOutOfMemory)(size_t bytes);
void tenure_on_out_of_memory(TenureOutOfMemory handler);

// ---- Weak references and finalizers
//
// A weak field is 8 aligned bytes that the layout does not name, `offset` bytes from the address in
// `owner`. Use it only through these functions, and do not copy its bytes.

// The field refers to `target` without keeping it alive, and becomes null when that is unreachable.
void tenure_set_weak(TenureRef owner, ptrdiff_t offset, TenureRef target);

// The field refers weakly to `key`. The next one keeps `value` alive for as long as both `owner` and
// `key` are. Both become null when the key is unreachable.
void tenure_set_ephemeron(TenureRef owner, ptrdiff_t offset, TenureRef key, TenureRef value);

// Reads any of those fields.
TenureRef tenure_get_weak(TenureRef owner, ptrdiff_t offset);

// Makes `run(object, data)` due, once, when the object is unreachable. Weak references to it are null
// by then. The object, and all that it refers to, lives until the call.
typedef void (*TenureFinalizer)(TenureRef object, void *data);
void tenure_add_finalizer(TenureRef object, TenureFinalizer run, void *data);

// Runs the finalizers that are due, on this thread, and returns how many. May collect.
uint64_t tenure_run_finalizers(void);

// ---- Identity and native code

// A number that stays the same when the object moves.
uint64_t tenure_hash(TenureRef object);

// Keeps an object alive and in place, and returns its address, until as many calls of tenure_unpin.
// It may move the object first. May collect.
void *tenure_pin(TenureRef object);

// Undoes one call of tenure_pin.
void tenure_unpin(void *address);

// A root that native code holds. Any thread may free a handle, or undo a pin, even one that is not attached.
typedef struct TenureHandle TenureHandle;
TenureHandle *tenure_handle_new(TenureRef reference);
TenureRef tenure_handle_get(const TenureHandle *handle);
void tenure_handle_set(TenureHandle *handle, TenureRef reference);
void tenure_handle_free(TenureHandle *handle);

// Makes a root of a slot that the table of globals lacks. A thread-local one ends with its thread.
void tenure_add_root(TenureRef *slot);

// The hooks `off-heap.add` and `off-heap.remove`, for coroutines.
void tenure_add_roots(void *first, size_t count, size_t stride);
void tenure_remove_roots(void *first);

// Traces a coroutine's frame with `owner`, and frees `memory` when that dies. `table` is what
// `tenure.frame_roots` gave. If it is NULL, this takes the frame away and frees nothing.
void tenure_own_frame(TenureRef owner, const void *table, void *memory);

// ---- JITs, as in docs/embedding.md. Any thread may call these, even one that is not attached.

// Adds the frames and the globals of a loaded module, before any of its code runs. `tables` is the
// address of the symbol that `tenure lower --jit` exports. Boehm's collector refuses this.
void tenure_add_code(const void *tables);

// Lets collections cross generated code that holds no references, such as that of another compiler.
void tenure_add_unmanaged_code(const void *start, size_t size);

// Undoes either of those. Call it before the code is freed, when none of it is on a stack.
void tenure_remove_code(const void *address);

// ---- Threads and fibers
//
// The thread of `main` is attached. A collection waits until each attached thread reaches a safepoint.

// Lets this thread run managed code, and returns false if it already could. Detach it when it has no
// managed frame left; a thread that ends is detached.
bool tenure_attach_thread(void);
void tenure_detach_thread(void);

// Runs `body(argument)` on a new, attached thread.
typedef struct TenureThread TenureThread;
TenureThread *tenure_spawn(int64_t (*body)(int64_t), int64_t argument);

// Waits for that thread, and returns its result. May collect.
int64_t tenure_join(TenureThread *thread);

// Lets other threads collect during `body(data)`, which is not lowered and touches only pinned
// objects. It calls back into managed code through tenure_enter_fiber. May collect.
void *tenure_blocking(void *(*body)(void *), void *data);

// Calls `body` as the oldest frame of a fiber. May collect.
void tenure_enter_fiber(void (*body)(void *data), void *data);

// Calls `away`, which switches to another stack and returns when one switches back, on any thread.
// May collect.
typedef struct TenureContext TenureContext;
void tenure_suspend_fiber(void (*away)(const TenureContext *stack, void *data), void *data);

// Drops a stack that will never be resumed, before its memory is freed.
void tenure_forget_fiber(const TenureContext *stack);

// ---- Watching

typedef struct TenureStatistics {
  uint64_t collections, full_collections;
  uint64_t pause_nanoseconds, longest_pause_nanoseconds;
  uint64_t heap_bytes;    // In use after the last collection.
  uint64_t live_objects;  // Traced by the last collection: all that live, if it was a full one.
} TenureStatistics;

void tenure_statistics(TenureStatistics *statistics);
uint64_t tenure_collections(void);
uint64_t tenure_live_objects(void);

// Prints a line, through C's standard output.
void tenure_print(int64_t number);

#ifdef __cplusplus
}
#endif

#endif
