//! Only a real intrinsic may be called without a declaration.

/// How the names of those of LLVM 15 to 22 begin, after `llvm.`.
const STEMS: &str = "\
    aarch64 abs acos addressofreturnaddress adjust alloc allow amdgcn annotation arithmetic arm asan asin assume \
    atan atan2 bitreverse bpf bswap call callbr canonicalize ceil clear_cache clmul codeview convert copysign \
    coro cos cosh ctlz ctpop cttz dbg debugtrap donothing dx eh exp exp10 exp2 expect experimental fabs fake \
    floor flt fma fmuladd fptosi fptoui fptrunc frameaddress frexp fshl fshr gcread gcroot gcwrite get hexagon \
    hwasan icall init instrprof invariant is launder ldexp llrint llround load localaddress localescape \
    localrecover log log10 log2 loongarch loop lrint lround masked matrix maximum maximumnum maxnum memcpy \
    memmove memset minimum minimumnum minnum mips modf nearbyint nvvm objc objectsize pcmarker pow powi ppc \
    prefetch preserve protected pseudoprobe ptr ptrauth ptrmask public r600 read_register read_volatile_register \
    readcyclecounter readsteadycounter reloc reset returnaddress rint riscv round roundeven s390 sadd scmp sdiv \
    seh set sideeffect sin sincos sincospi sinh smax smin smul sponentry spv sqrt ssa sshl ssub stackaddress \
    stackguard stackprotector stackrestore stacksave start stepvector strip swift tan tanh test thread \
    threadlocal trap trunc type uadd ubsantrap ucmp udiv umax umin umul ushl usub va_copy va_end va_start var ve \
    vector vp vscale wasm write_register x86 xcore xray lifetime.start lifetime.end";

pub(super) fn may_be_intrinsic(name: &[u8]) -> bool {
    let rest = name.strip_prefix(b"llvm.").unwrap_or_default();
    let begins = |stem: &str| matches!(rest.strip_prefix(stem.as_bytes()), Some([] | [b'.', ..]));
    STEMS.split(' ').any(begins)
}
