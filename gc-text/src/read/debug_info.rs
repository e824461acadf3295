//! The fields that each kind of specialised node has in LLVM 15 to 22, and what they hold.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use tenure_core::ir::Metadata;

/// Each kind with its fields. A star marks those that must be given.
const KINDS: &[(&str, &str)] = &[
    (
        "DILocation",
        "line column *scope inlinedAt isImplicitCode atomGroup atomRank",
    ),
    ("DIAssignID", ""),
    (
        "DIFile",
        "*filename *directory checksumkind checksum source",
    ),
    (
        "DICompileUnit",
        "language sourceLanguageName sourceLanguageVersion *file producer isOptimized flags \
         runtimeVersion splitDebugFilename emissionKind enums retainedTypes globals imports macros \
         dwoId splitDebugInlining debugInfoForProfiling nameTableKind rangesBaseAddress sysroot sdk",
    ),
    (
        "DISubprogram",
        "name linkageName scope file line type isLocal isDefinition scopeLine containingType \
         virtuality virtualIndex thisAdjustment flags spFlags isOptimized unit templateParams \
         declaration retainedNodes thrownTypes annotations targetFuncName keyInstructions",
    ),
    ("DILexicalBlock", "*scope file line column"),
    ("DILexicalBlockFile", "*scope file *discriminator"),
    ("DINamespace", "name *scope exportSymbols"),
    (
        "DIModule",
        "*scope *name configMacros includePath apinotes file line isDecl",
    ),
    ("DICommonBlock", "*scope declaration name file line"),
    (
        "DIImportedEntity",
        "*tag name *scope entity file line elements",
    ),
    (
        "DILocalVariable",
        "name arg *scope file line type flags align annotations",
    ),
    (
        "DIGlobalVariable",
        "name linkageName scope file line type isLocal isDefinition declaration templateParams \
         align annotations",
    ),
    ("DIGlobalVariableExpression", "*var *expr"),
    (
        "DILabel",
        "*scope *name *file *line column isArtificial coroSuspendIdx",
    ),
    (
        "DIBasicType",
        "tag name size align dataSize encoding num_extra_inhabitants flags",
    ),
    (
        "DIFixedPointType",
        "tag name size align encoding flags kind factor numerator denominator",
    ),
    (
        "DIStringType",
        "tag name stringLength stringLengthExpression stringLocationExpression size align encoding",
    ),
    (
        "DIDerivedType",
        "*tag name scope file line *baseType size align offset flags extraData dwarfAddressSpace \
         annotations ptrAuthKey ptrAuthIsAddressDiscriminated ptrAuthExtraDiscriminator \
         ptrAuthIsaPointer ptrAuthAuthenticatesNullValues",
    ),
    (
        "DICompositeType",
        "*tag name scope file line baseType size align offset num_extra_inhabitants flags elements \
         runtimeLang enumKind vtableHolder templateParams identifier discriminator dataLocation \
         associated allocated rank annotations specification bitStride",
    ),
    ("DISubroutineType", "flags cc *types"),
    (
        "DISubrangeType",
        "name file line scope size align flags baseType lowerBound upperBound stride bias",
    ),
    ("DISubrange", "count lowerBound upperBound stride"),
    ("DIGenericSubrange", "count lowerBound upperBound stride"),
    ("DIEnumerator", "*name *value isUnsigned"),
    ("DITemplateTypeParameter", "name *type defaulted"),
    ("DITemplateValueParameter", "tag name type defaulted *value"),
    (
        "DIObjCProperty",
        "name file line setter getter attributes type",
    ),
    ("DIMacro", "*type line *name value"),
    ("DIMacroFile", "type line *file nodes"),
    ("GenericDINode", "*tag header operands"),
];

const FLAGS: &str = "Prototyped Artificial Public Protected Private Zero FwdDecl ObjectPointer \
    AllCallsDescribed TypePassByValue TypePassByReference NonTrivial EnumClass StaticMember \
    BitField Vector Explicit Virtual IntroducedVirtual NoReturn Thunk ExportSymbols \
    LValueReference RValueReference SingleInheritance MultipleInheritance VirtualInheritance \
    IndirectVirtualBase BigEndian LittleEndian AppleBlock ObjcClassComplete ReservedBit4 \
    NameIsSimplified";

const SUBPROGRAM_FLAGS: &str = "Definition Optimized LocalToUnit Virtual PureVirtual Deleted \
    MainSubprogram Pure Elemental Recursive ObjCDirect Zero";

#[derive(Clone, Copy)]
enum Sort {
    Node,
    Text,
    Switch,
    /// From zero up to this.
    Unsigned(u64),
    Signed,
    NumberOrNode,
    /// A number, or a word with this prefix.
    Named(&'static str),
    /// A number, or one of these words.
    Choice(&'static str),
    /// Numbers and words, joined by `|`. The words are a prefix and one of these names.
    Flags(&'static str, &'static str),
    List,
}

fn sort_of(kind: &str, label: &str) -> Sort {
    match (kind, label) {
        ("DICompileUnit", "flags") | ("DIMacro", "value") => Sort::Text,
        ("DIEnumerator", "value") => Sort::Signed,
        ("DIMacro" | "DIMacroFile", "type") => Sort::Named("DW_MACINFO_"),
        ("DILexicalBlockFile", "discriminator") => Sort::Unsigned(u32::MAX.into()),
        ("DILocation" | "DILexicalBlock", "column") | (_, "arg") => Sort::Unsigned(u16::MAX.into()),
        _ => match label {
            "name" | "linkageName" | "filename" | "directory" | "checksum" | "source"
            | "producer" | "splitDebugFilename" | "sysroot" | "sdk" | "targetFuncName"
            | "configMacros" | "includePath" | "apinotes" | "identifier" | "setter" | "getter"
            | "header" => Sort::Text,
            "line"
            | "column"
            | "scopeLine"
            | "align"
            | "dataSize"
            | "runtimeVersion"
            | "atomRank"
            | "virtualIndex"
            | "attributes"
            | "dwarfAddressSpace"
            | "num_extra_inhabitants"
            | "coroSuspendIdx"
            | "sourceLanguageVersion"
            | "ptrAuthKey"
            | "ptrAuthExtraDiscriminator" => Sort::Unsigned(u32::MAX.into()),
            "dwoId" | "atomGroup" => Sort::Unsigned(u64::MAX),
            "thisAdjustment" | "factor" | "numerator" | "denominator" => Sort::Signed,
            "size" | "offset" | "count" | "lowerBound" | "upperBound" | "stride" | "bias"
            | "rank" => Sort::NumberOrNode,
            "splitDebugInlining"
            | "debugInfoForProfiling"
            | "rangesBaseAddress"
            | "exportSymbols"
            | "defaulted"
            | "keyInstructions" => Sort::Switch,
            _ if label.starts_with("is") || label.starts_with("ptrAuth") => Sort::Switch,
            "tag" => Sort::Named("DW_TAG_"),
            "encoding" => Sort::Named("DW_ATE_"),
            "language" | "runtimeLang" => Sort::Named("DW_LANG_"),
            "sourceLanguageName" => Sort::Named("DW_LNAME_"),
            "cc" => Sort::Named("DW_CC_"),
            "virtuality" => Sort::Named("DW_VIRTUALITY_"),
            "enumKind" => Sort::Named("DW_APPLE_ENUM_KIND_"),
            "checksumkind" => Sort::Choice("CSK_MD5 CSK_SHA1 CSK_SHA256"),
            "emissionKind" => Sort::Choice("NoDebug FullDebug LineTablesOnly DebugDirectivesOnly"),
            "nameTableKind" => Sort::Choice("Default GNU Apple None"),
            "kind" => Sort::Choice("Binary Decimal Rational"),
            "flags" => Sort::Flags("DIFlag", FLAGS),
            "spFlags" => Sort::Flags("DISPFlag", SUBPROGRAM_FLAGS),
            "operands" => Sort::List,
            _ => Sort::Node,
        },
    }
}

fn is_among(word: &str, words: &str) -> bool {
    words
        .as_bytes()
        .split(|&byte| byte == b' ')
        .any(|known| known == word.as_bytes())
}

fn is_unsigned(word: &str, most: u64) -> bool {
    let number = match word.strip_prefix("u0x") {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => word.parse(),
    };
    number.is_ok_and(|number| number <= most)
}

fn is_number(word: &str) -> bool {
    let digits = word.strip_prefix('-').unwrap_or(word);
    (!digits.is_empty() && digits.bytes().all(|it| it.is_ascii_digit()))
        || is_unsigned(word, u64::MAX)
}

impl Sort {
    fn includes(self, value: &Metadata, is_required: bool) -> bool {
        let is_named =
            |word: &str, prefix| word.starts_with(prefix) || is_unsigned(word, u32::MAX.into());
        match (self, value) {
            (Self::Text, Metadata::Quoted(_)) | (Self::List, Metadata::List(_)) => true,
            (
                Self::Node | Self::NumberOrNode,
                Metadata::Node(_) | Metadata::String(_) | Metadata::Constant(_),
            ) => true,
            (_, Metadata::Word(word)) => match self {
                Self::Node => word == "null" && !is_required,
                Self::NumberOrNode => word == "null" || is_number(word),
                Self::Switch => word == "true" || word == "false",
                Self::Unsigned(most) => is_unsigned(word, most),
                Self::Signed => is_number(word),
                Self::Named(prefix) => is_named(word, prefix) && !word.contains('|'),
                Self::Choice(words) => is_among(word, words) || is_unsigned(word, 3),
                Self::Flags(prefix, names) => word.split('|').map(str::trim).all(|flag| match flag
                    .strip_prefix(prefix)
                {
                    Some(name) => is_among(name, names),
                    None => is_unsigned(flag, u32::MAX.into()),
                }),
                Self::Text | Self::List => false,
            },
            _ => false,
        }
    }
}

struct Field {
    label: &'static str,
    sort: Sort,
    refuses_null: bool,
}

struct Kind {
    name: &'static str,
    fields: Vec<Field>,
    /// One bit for each field.
    required: u32,
}

static BY_NAME: LazyLock<FxHashMap<&[u8], Kind>> = LazyLock::new(|| {
    let kind = |&(name, labels): &(&'static str, &'static str)| {
        let (mut fields, mut required) = (Vec::new(), 0);
        for written in labels.split_whitespace() {
            let label = written.trim_start_matches('*');
            required |= u32::from(label != written) << fields.len();
            let refuses_null = match label {
                "scope" => name.starts_with("DIL"),
                _ => (name, label) == ("DICompileUnit", "file"),
            };
            fields.push(Field {
                label,
                sort: sort_of(name, label),
                refuses_null,
            });
        }
        (
            name.as_bytes(),
            Kind {
                name,
                fields,
                required,
            },
        )
    };
    KINDS.iter().map(kind).collect()
});

/// Follows the fields of one node as they are read.
pub(super) struct Schema {
    /// Nothing for an expression, whose operands have no labels.
    kind: Option<&'static Kind>,
    given: u32,
    /// Fields mostly come in order, so the search for the next begins here.
    next: usize,
    is_definition: bool,
}

impl Schema {
    pub(super) fn of(name: &[u8]) -> Option<Self> {
        let kind = match name {
            b"DIExpression" => None,
            _ => Some(BY_NAME.get(name)?),
        };
        Some(Self {
            kind,
            given: 0,
            next: 0,
            is_definition: false,
        })
    }

    pub(super) fn add(&mut self, label: &str, value: &Metadata) -> Result<(), String> {
        let Some(Kind { name, fields, .. }) = self.kind else {
            let is_operand = |word: &str| {
                word.starts_with("DW_OP_")
                    || word.starts_with("DW_ATE_")
                    || is_unsigned(word, u64::MAX)
            };
            return match value {
                Metadata::Word(word) if label.is_empty() && is_operand(word) => Ok(()),
                _ => Err("an expression holds only DWARF operations and unsigned numbers".into()),
            };
        };
        let mut places = (self.next..fields.len()).chain(0..self.next);
        let Some(place) = places.find(|&place| fields[place].label == label) else {
            return Err(format!("`!{name}` has no such field in LLVM 15 to 22"));
        };
        if self.given & 1 << place != 0 {
            return Err(format!("`{label}` is given twice"));
        }
        (self.given, self.next) = (self.given | 1 << place, place + 1);
        if let (Sort::Flags("DISPFlag", _), Metadata::Word(flags)) = (fields[place].sort, value) {
            self.is_definition = flags.contains("DISPFlagDefinition");
        }
        match fields[place]
            .sort
            .includes(value, fields[place].refuses_null)
        {
            true => Ok(()),
            false => Err(format!("the `{label}` of `!{name}` cannot have this value")),
        }
    }

    pub(super) fn finish(self, is_distinct: bool) -> Result<(), String> {
        let Some(Kind {
            name,
            fields,
            required,
        }) = self.kind
        else {
            return Ok(());
        };
        if let Some(missing) = fields.get((required & !self.given).trailing_zeros() as usize) {
            return Err(format!("`!{name}` needs the field `{}`", missing.label));
        }
        match *name {
            "DICompileUnit" if (self.given & 0b11).count_ones() != 1 => {
                Err("`!DICompileUnit` needs one `language`".into())
            }
            _ if !is_distinct
                && (self.is_definition || matches!(*name, "DICompileUnit" | "DIAssignID")) =>
            {
                Err(format!("this `!{name}` must be `distinct`"))
            }
            _ => Ok(()),
        }
    }
}
