// Loads a module that was lowered with `--jit tables`, and calls its function of the given name.
#include <llvm-c/Core.h>
#include <llvm-c/ExecutionEngine.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Target.h>
#include <stdio.h>
#include <tenure_gc.h>

int main(int argc, char **argv) {
  LLVMMemoryBufferRef text;
  LLVMModuleRef module;
  LLVMExecutionEngineRef engine;
  char *error;
  LLVMLinkInMCJIT(), LLVMInitializeNativeTarget(), LLVMInitializeNativeAsmPrinter(), LLVMInitializeNativeAsmParser();
  if (LLVMCreateMemoryBufferWithContentsOfFile(argv[1], &text, &error) ||
      LLVMParseIRInContext2(LLVMContextCreate(), text, &module, &error) ||
      LLVMCreateJITCompilerForModule(&engine, module, 2, &error)) {
    puts(error);
    return 1;
  }
  const void *tables = (void *)LLVMGetGlobalValueAddress(engine, "tables");
  tenure_add_code(tables);
  LLVMRunStaticConstructors(engine);
  TenureHandle *result = tenure_handle_new(((TenureRef (*)(void))LLVMGetFunctionAddress(engine, argv[2]))());
  tenure_collect();
  if (argc == 3) tenure_handle_free(result);
  tenure_remove_code(tables);
  tenure_collect();
}
