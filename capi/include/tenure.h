// Verifies and lowers LLVM IR for a garbage collector. Link with libtenure.
// Generated from src/lib.rs by: UPDATE_EXPECT=1 cargo test -p tenure-capi --test header

#ifndef TENURE_H
#define TENURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// How a call ended. The first three are the exit statuses of the command.
typedef enum {
  // It succeeded, perhaps with warnings.
  TENURE_STATUS_DONE = 0,
  // The IR has errors.
  TENURE_STATUS_INVALID_IR = 1,
  // The call, the configuration, a file or a tool is at fault.
  TENURE_STATUS_CANNOT_WORK = 2,
  // tenure or a plugin has a bug. The session can still be used.
  TENURE_STATUS_PANICKED = 3,
} TenureStatus;

// A configuration that serves any number of modules, in flat memory. Threads may share it, and do
// not wait for one another.
typedef struct TenureSession TenureSession;

// What holds for every module of a session. Zero is the default of each field, and strings are UTF-8.
typedef struct {
  // The text of a `tenure.toml`.
  const char *config;
  // The file to read, or with `config` the name of that text. Hook libraries are relative to it.
  // Without either, there are only the built-in strategies and the linked plugins.
  const char *config_path;
  // The strategy of every function that has a `gc` clause, as with `--gc`.
  const char *gc;
  // Whether to give that strategy to the other definitions too.
  bool adopt;
  // Whether to verify lowered code before returning it.
  bool check;
  // The level at which to run LLVM's `opt` first, from 0 to 3.
  uint8_t optimize;
} TenureOptions;

// An error or a warning.
typedef struct {
  // Whether it made the call fail.
  bool is_error;
  // The stable name of the rule.
  const char *code;
  // What is wrong.
  const char *message;
  // What to do about it, or NULL.
  const char *help;
  // The name of the input, or NULL if it has no place.
  const char *file;
  // From 1; 0 if unknown.
  size_t line;
  // In characters, from 1; 0 if unknown.
  size_t column;
  // All of it for a person, with the lines quoted.
  const char *rendered;
  // All of it as `--format json` has it, with its labels and its place in the front end's source.
  const char *json;
} TenureFinding;

// What a call gives, which is never NULL. It owns all that it points to.
typedef struct {
  // Unless it is done, the text is empty, and one of the findings is an error.
  TenureStatus status;
  // It ends in a NUL.
  const char *text;
  // Without the NUL.
  size_t text_size;
  // Errors and warnings.
  const TenureFinding *findings;
  // How many there are.
  size_t finding_count;
} TenureResult;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Creates a session. `options` may be NULL. If it fails, it returns NULL, and stores a result in
// `*failure`, unless `failure` is NULL; otherwise it stores NULL there.
TenureSession *tenure_session_new(const TenureOptions *options, TenureResult **failure);

// Frees a session, once no thread uses it. Its results stay valid. NULL is allowed.
void tenure_session_free(TenureSession *session);

// Verifies a module, and adds polls, barriers and roots. `input` is `size` bytes of assembly or
// bitcode; findings call it `name`, which may be NULL. The text of the result is assembly.
TenureResult *tenure_session_lower(const TenureSession *session,
                                   const char *name,
                                   const void *input,
                                   size_t size);

// The same for a JIT. The module exports the symbol `tables`, whose address the runtime takes.
TenureResult *tenure_session_lower_for_jit(const TenureSession *session,
                                           const char *name,
                                           const void *input,
                                           size_t size,
                                           const char *tables);

// Checks a module, lowered or not. The result has findings, and no text.
TenureResult *tenure_session_verify(const TenureSession *session,
                                    const char *name,
                                    const void *input,
                                    size_t size);

// Says what is live at each safepoint of `function`, or of all if that is NULL. `format` is "human"
// or NULL, "short", "json" or "html".
TenureResult *tenure_session_explain(const TenureSession *session,
                                     const char *name,
                                     const void *input,
                                     size_t size,
                                     const char *function,
                                     const char *format);

// Frees a result. NULL is allowed.
void tenure_result_free(TenureResult *result);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TENURE_H */
