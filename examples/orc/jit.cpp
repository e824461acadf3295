// A JIT on LLVM's ORC: it compiles, runs and drops functions under the stress collector, and its
// memory stays level.
//
//   orc [FUNCTIONS]

#include <llvm/AsmParser/Parser.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>
#include <sys/resource.h>
#include <tenure.h>
#include <tenure_gc.h>

#include <cstdio>
#include <cstdlib>
#include <deque>
#include <memory>
#include <string>

namespace {

constexpr const char *config = R"(
[strategy.shadow]
address-spaces = [1]
roots = "shadow-stack"
moving = true
)";
constexpr long in_use_at_once = 16;
constexpr long most_growth_kib = 4096;

const llvm::ExitOnError or_exit("orc: ");

void require(bool holds, const char *what) {
  if (holds) return;
  std::fprintf(stderr, "orc: %s\n", what);
  std::exit(EXIT_FAILURE);
}

// `run(x)` boxes `x` and `number`, keeps the first box in a global, and returns their sum. `recall()` reads it.
std::string generate(long number) {
  const std::string n = std::to_string(number), gc = number % 2 ? "shadow" : "statepoint-example";
  return R"(
    @kept = internal global ptr addrspace(1) null
    declare ptr addrspace(1) @tenure_alloc(i64, i64)

    define i64 @run.)" + n + R"((i64 %x) gc ")" + gc + R"(" {
      %first = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
      store i64 %x, ptr addrspace(1) %first
      %second = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8) ; moves the first
      store i64 )" + n + R"(, ptr addrspace(1) %second
      store ptr addrspace(1) %first, ptr @kept
      %a = load i64, ptr addrspace(1) %first
      %b = load i64, ptr addrspace(1) %second
      %sum = add i64 %a, %b
      ret i64 %sum
    }

    define i64 @recall.)" + n + R"(() gc ")" + gc + R"(" {
      %box = load ptr addrspace(1), ptr @kept
      %x = load i64, ptr addrspace(1) %box
      ret i64 %x
    })";
}

llvm::orc::ThreadSafeModule lower(const TenureSession *session, const std::string &text, const std::string &tables) {
  const std::unique_ptr<TenureResult, decltype(&tenure_result_free)> result(
      tenure_session_lower_for_jit(session, "trace", text.data(), text.size(), tables.c_str()), tenure_result_free);
  for (size_t i = 0; i < result->finding_count; i++) std::fprintf(stderr, "%s\n", result->findings[i].rendered);
  require(result->status == TENURE_STATUS_DONE, "tenure refuses the module");

  // A context keeps every constant that it has seen.
  auto context = std::make_unique<llvm::LLVMContext>();
  llvm::SMDiagnostic problem;
  auto module = llvm::parseAssemblyString({result->text, result->text_size}, problem, *context);
  require(module != nullptr, problem.getMessage().str().c_str());
  // ORC names a module's constructors after this.
  module->setModuleIdentifier(tables);
  return {std::move(module), std::move(context)};
}

// One module. The collector knows it for just as long as its code exists.
class Compiled {
 public:
  Compiled(llvm::orc::LLJIT &jit, const TenureSession *session, long number)
      : memory(jit.getMainJITDylib().createResourceTracker()) {
    const std::string suffix = "." + std::to_string(number);
    or_exit(jit.addIRModule(memory, lower(session, generate(number), "tables" + suffix)));
    tables = or_exit(jit.lookup("tables" + suffix)).toPtr<const void *>();
    tenure_add_code(tables);
    run = or_exit(jit.lookup("run" + suffix)).toPtr<int64_t(int64_t)>();
    recall = or_exit(jit.lookup("recall" + suffix)).toPtr<int64_t()>();
  }

  Compiled(const Compiled &) = delete;
  Compiled &operator=(const Compiled &) = delete;

  ~Compiled() {
    tenure_remove_code(tables);
    or_exit(memory->remove());
  }

  int64_t (*run)(int64_t);
  int64_t (*recall)();

 private:
  llvm::orc::ResourceTrackerSP memory;
  const void *tables;
};

long peak_kib() {
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

}  // namespace

int main(int count, char **arguments) {
  const long functions = count > 1 ? std::atol(arguments[1]) : 10000;
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  const auto jit = or_exit(llvm::orc::LLJITBuilder().create());

  TenureOptions options = {};
  options.config = config;
  const std::unique_ptr<TenureSession, decltype(&tenure_session_free)> session(tenure_session_new(&options, nullptr),
                                                                               tenure_session_free);
  require(session != nullptr, "tenure refuses the configuration");

  std::deque<Compiled> in_use;
  long early = 0;
  for (long number = 0; number < functions; number++) {
    require(in_use.emplace_back(*jit, session.get(), number).run(2 * number) == 3 * number, "a sum is wrong");
    if (number >= in_use_at_once) {
      require(in_use.front().recall() == 2 * (number - in_use_at_once), "a global is wrong");
      in_use.pop_front();
      jit->getExecutionSession().getSymbolStringPool()->clearDeadEntries();
    }
    if (number == functions / 5) early = peak_kib();
  }
  std::printf("peak memory: %ld KiB after %ld functions, %ld KiB after %ld\n", early, functions / 5, peak_kib(),
              functions);
  require(peak_kib() - early < most_growth_kib, "memory has grown");
}
