// Gives the collector's functions the names that a program calls. host.rs fills the table.
#include <stdint.h>

struct {
  void *(*alloc)(uint64_t, uint64_t);
  void (*poll)(void), (*collect)(void), (*print)(int64_t), (*add_root)(void *);
  uint64_t (*collections)(void), (*live_objects)(void);
  void (*use_tags)(uint32_t, uint64_t, uint64_t, const uint64_t *, uint64_t);
  void (*use_compression)(uint32_t, uint64_t *);
  void (*add_roots)(void *, uint64_t, uint64_t), (*remove_roots)(void *), (*own_frame)(void *, void *, void *);
  void (*enter_fiber)(void *, void *), (*suspend_fiber)(void *, void *), (*forget_fiber)(void *);
} tenure_table;

void *tenure_alloc(uint64_t references, uint64_t bytes) { return tenure_table.alloc(references, bytes); }
void tenure_poll(void) { tenure_table.poll(); }
void tenure_collect(void) { tenure_table.collect(); }
void tenure_print(int64_t number) { tenure_table.print(number); }
void tenure_add_root(void *slot) { tenure_table.add_root(slot); }
uint64_t tenure_collections(void) { return tenure_table.collections(); }
uint64_t tenure_live_objects(void) { return tenure_table.live_objects(); }
void tenure_use_tags(uint32_t space, uint64_t mask, uint64_t immediate_bits, const uint64_t *tags, uint64_t count) {
  tenure_table.use_tags(space, mask, immediate_bits, tags, count);
}
void tenure_use_compression(uint32_t shift, uint64_t *base) { tenure_table.use_compression(shift, base); }
void tenure_add_roots(void *first, uint64_t count, uint64_t stride) { tenure_table.add_roots(first, count, stride); }
void tenure_remove_roots(void *first) { tenure_table.remove_roots(first); }
void tenure_own_frame(void *owner, void *table, void *memory) { tenure_table.own_frame(owner, table, memory); }
void tenure_enter_fiber(void *body, void *data) { tenure_table.enter_fiber(body, data); }
void tenure_suspend_fiber(void *away, void *data) { tenure_table.suspend_fiber(away, data); }
void tenure_forget_fiber(void *stack) { tenure_table.forget_fiber(stack); }
