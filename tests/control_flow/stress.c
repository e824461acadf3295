// The judge's functions, on the stress collector.
void *tenure_alloc(long, long);
void tenure_poll(void), tenure_collect(void), tenure_print(long);
void tenure_add_roots(void *, long, long), tenure_remove_roots(void *);
long tenure_live_objects(void);

static long runs;

void *rt_alloc(long references, long bytes) { return tenure_alloc(references, bytes); }
void rt_poll(void) { tenure_poll(); }
void rt_collect(void) { tenure_collect(); }
void rt_print(long number) { tenure_print(number); }
long rt_live_objects(void) { return tenure_live_objects(); }
void rt_add_roots(void *first, long count, long stride) { runs++, tenure_add_roots(first, count, stride); }
void rt_remove_roots(void *first) { runs--, tenure_remove_roots(first); }
long rt_added_runs(void) { return runs; }
