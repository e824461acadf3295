//! What an instruction does, and how its operands are laid out.

keywords! {
    /// What an instruction does.
    ///
    /// Operands are in the order of LLVM assembly, and blocks are operands too. Where that leaves
    /// doubt, the variant gives its layout.
    Opcode {
        Ret "ret",
        /// `[target]` or `[condition, then, else]`.
        Br "br",
        /// `[value, default, (constant, target)...]`.
        Switch "switch",
        IndirectBr "indirectbr",
        /// `[callee, arguments..., bundle operands..., normal, unwind]`.
        Invoke "invoke",
        /// `[callee, arguments..., bundle operands..., fallthrough, indirect...]`.
        CallBr "callbr",
        Resume "resume",
        /// `[parent, handlers...]`, then the unwind block if the details have the flag `unwind`.
        CatchSwitch "catchswitch",
        /// `[pad, target]`.
        CatchRet "catchret",
        /// `[pad]` or `[pad, unwind]`.
        CleanupRet "cleanupret",
        Unreachable "unreachable",

        FNeg "fneg",
        Add "add", Sub "sub", Mul "mul", UDiv "udiv", SDiv "sdiv", URem "urem", SRem "srem",
        Shl "shl", LShr "lshr", AShr "ashr", And "and", Or "or", Xor "xor",
        FAdd "fadd", FSub "fsub", FMul "fmul", FDiv "fdiv", FRem "frem",

        Trunc "trunc", ZExt "zext", SExt "sext", FpTrunc "fptrunc", FpExt "fpext",
        FpToUi "fptoui", FpToSi "fptosi", UiToFp "uitofp", SiToFp "sitofp",
        PtrToInt "ptrtoint", PtrToAddr "ptrtoaddr", IntToPtr "inttoptr",
        BitCast "bitcast", AddrSpaceCast "addrspacecast",

        ExtractElement "extractelement",
        InsertElement "insertelement",
        /// `[first, second, mask]`.
        ShuffleVector "shufflevector",
        ExtractValue "extractvalue",
        InsertValue "insertvalue",

        /// `[]` or `[count]`; the address space is that of the result.
        Alloca "alloca",
        Load "load",
        /// `[value, address]`.
        Store "store",
        Fence "fence",
        /// `[address, expected, new]`.
        CmpXchg "cmpxchg",
        /// `[address, value]`.
        AtomicRmw "atomicrmw",
        GetElementPtr "getelementptr",

        ICmp "icmp",
        FCmp "fcmp",
        /// `[(value, block)...]`.
        Phi "phi",
        Select "select",
        Freeze "freeze",
        /// `[callee, arguments..., bundle operands...]`.
        Call "call",
        VaArg "va_arg",
        /// `[clauses...]`: a clause of array type is a filter, any other a catch.
        LandingPad "landingpad",
        /// `[catchswitch, arguments...]`.
        CatchPad "catchpad",
        /// `[parent, arguments...]`.
        CleanupPad "cleanuppad",

        /// A debug record, whose operands all have the type `metadata`. Its operation is the part
        /// after the `#`.
        DebugRecord "#dbg",
        /// Wraps values as metadata: one, or any number if its operation is `DIArgList`. It is an
        /// operand only and is in no block, so it follows replacement but keeps nothing alive.
        MetadataValue "#metadata",
    }
}

impl Opcode {
    fn is_between(self, first: Self, last: Self) -> bool {
        (first as u8..=last as u8).contains(&(self as u8))
    }

    /// Whether it ends a block.
    #[doc(hidden)]
    pub fn is_terminator(self) -> bool {
        self.is_between(Self::Ret, Self::Unreachable)
    }

    /// Whether it is arithmetic or logic on two operands.
    #[doc(hidden)]
    pub fn is_binary(self) -> bool {
        self.is_between(Self::Add, Self::FRem)
    }

    /// Whether it converts one operand to the result's type.
    #[doc(hidden)]
    pub fn is_cast(self) -> bool {
        self.is_between(Self::Trunc, Self::AddrSpaceCast)
    }

    /// Whether it is `call`, `invoke` or `callbr`.
    #[doc(hidden)]
    pub fn is_call(self) -> bool {
        matches!(self, Self::Call | Self::Invoke | Self::CallBr)
    }

    /// Whether it begins a block that exceptions reach.
    #[doc(hidden)]
    pub fn is_pad(self) -> bool {
        matches!(
            self,
            Self::LandingPad | Self::CatchSwitch | Self::CatchPad | Self::CleanupPad
        )
    }

    /// Whether it only computes a result from its operands, so that unused it can be deleted.
    #[doc(hidden)]
    pub fn is_pure(self) -> bool {
        self.is_between(Self::FNeg, Self::InsertValue)
            || self.is_between(Self::GetElementPtr, Self::Freeze)
    }
}
