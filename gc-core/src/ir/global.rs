//! Functions, variables and aliases.

use super::{
    Attachment, AttributeList, Body, Bytes, Constant, Intrinsic, ModuleId, ThinList, Type, Word,
};
use crate::arena::Handle;
use crate::diagnostic::Location;
use crate::strategy::GcName;
use crate::{Context, StaleHandle};

/// A global. Once it is removed, the handle is stale.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct GlobalId(pub(crate) Handle);

impl GlobalId {
    /// A small number for side tables. It depends on thread timing, so never sort output by it.
    #[doc(hidden)]
    pub fn index(self) -> usize {
        self.0.index as usize
    }
}

keywords! {
    /// How a global combines with others of its name.
    #[derive(Default)]
    Linkage {
        #[default] External "external",
        Private "private", Internal "internal", AvailableExternally "available_externally",
        LinkOnce "linkonce", LinkOnceOdr "linkonce_odr", Weak "weak", WeakOdr "weak_odr",
        Common "common", Appending "appending", ExternWeak "extern_weak",
    }
}

impl Linkage {
    /// Whether only its own module can name it.
    #[doc(hidden)]
    pub fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Internal)
    }

    /// Whether the definition at hand is surely the one that runs. An ODR copy is not: the copy that
    /// the linker picks may have been compiled differently.
    pub(crate) fn is_exact(self) -> bool {
        self.is_local() || self == Self::External
    }
}

keywords! {
    /// Who outside the linked object can see a global.
    #[derive(Default)]
    Visibility { #[default] Default "default", Protected "protected", Hidden "hidden" }
}

/// Whether a function has code.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub enum Definition {
    /// It is only declared.
    #[default]
    Absent,
    /// It has this body.
    Body(Box<Body>),
    /// It has a body, which [`Context::update_bodies`] has lent out.
    Lent,
    /// It had a body, which [`Context::discard_body`] has freed. Its code lives outside the IR.
    Discarded,
}

/// What only functions have.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Function {
    /// The calling convention as written; empty for the default.
    pub convention: Word,
    /// The name in its `gc` clause. For its strategy, ask [`Context::strategy_of`].
    pub gc: Option<GcName>,
    /// Its code.
    pub definition: Definition,
}

/// The kinds of global, with what only each has.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum GlobalKind {
    /// A function.
    Function(Function),
    /// A variable.
    Variable {
        /// Whether it is `constant` rather than `global`.
        constant: bool,
        /// Absent in a declaration.
        initializer: Option<Constant>,
    },
    /// Another name for this address.
    Alias(Constant),
    /// A function that this resolver picks at load time.
    IFunc(Constant),
}

/// A function, a variable, an alias or an ifunc.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Global {
    pub(crate) name: Bytes,
    pub(crate) intrinsic: Option<Intrinsic>,
    /// Its module and its address, once it is added.
    pub(crate) home: Option<(ModuleId, Constant)>,
    /// What it is.
    #[doc(hidden)]
    pub kind: GlobalKind,
    /// The type of what it holds; for a function, the function type.
    pub value_type: Type,
    /// The address space of its address. Set it before the global is added to a module.
    pub address_space: u32,
    /// Its linkage.
    pub linkage: Linkage,
    /// Its visibility.
    #[doc(hidden)]
    pub visibility: Visibility,
    /// `dso_local`, `dllimport`, `thread_local(...)`, `unnamed_addr`, `externally_initialized` and
    /// keywords like them, each as written.
    #[doc(hidden)]
    pub qualifiers: ThinList<Word>,
    /// `section "s"`, `partition "p"`, `align 8`, `no_sanitize_address` and the like, each as written.
    #[doc(hidden)]
    pub properties: ThinList<Word>,
    /// The name of its comdat.
    #[doc(hidden)]
    pub comdat: Option<Bytes>,
    /// Its attributes.
    pub attributes: AttributeList,
    /// Its metadata.
    #[doc(hidden)]
    pub attachments: ThinList<Attachment>,
    /// Where the input defines or declares it.
    pub location: Option<Location>,
}

const _: () = assert!(size_of::<Global>() <= 160);

impl Global {
    /// An external global. An empty name leaves it to the printer to number.
    #[doc(hidden)]
    pub fn new(name: impl AsRef<[u8]>, value_type: Type, kind: GlobalKind) -> Self {
        Self {
            name: name.as_ref().into(),
            intrinsic: Intrinsic::from_name(name.as_ref()),
            home: None,
            kind,
            value_type,
            address_space: 0,
            linkage: Linkage::default(),
            visibility: Visibility::default(),
            qualifiers: ThinList::new(),
            properties: ThinList::new(),
            comdat: None,
            attributes: AttributeList::default(),
            attachments: ThinList::new(),
            location: None,
        }
    }

    /// The declaration of a function.
    #[doc(hidden)]
    pub fn function(name: impl AsRef<[u8]>, ty: Type) -> Self {
        Self::new(name, ty, GlobalKind::Function(Function::default()))
    }

    /// A variable that can be written.
    pub fn variable(name: impl AsRef<[u8]>, ty: Type, initializer: Option<Constant>) -> Self {
        Self::new(
            name,
            ty,
            GlobalKind::Variable {
                constant: false,
                initializer,
            },
        )
    }

    /// Its name, without the `@`.
    pub fn name(&self) -> &[u8] {
        &self.name
    }

    /// The intrinsic that it is, going by its name.
    #[inline]
    #[doc(hidden)]
    pub fn intrinsic(&self) -> Option<Intrinsic> {
        self.intrinsic
    }

    /// What follows `thread_local`, such as `(initialexec)` or nothing, if it is thread-local.
    #[doc(hidden)]
    pub fn thread_model(&self) -> Option<&str> {
        let mut qualifiers = self.qualifiers.iter();
        qualifiers.find_map(|it| it.as_str().strip_prefix("thread_local"))
    }

    /// What it has as a function.
    #[inline]
    #[doc(hidden)]
    pub fn as_function(&self) -> Option<&Function> {
        match &self.kind {
            GlobalKind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// What it has as a function.
    #[doc(hidden)]
    pub fn as_function_mut(&mut self) -> Option<&mut Function> {
        match &mut self.kind {
            GlobalKind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// Its body, if it is a function that has one at hand.
    pub fn body(&self) -> Option<&Body> {
        match &self.as_function()?.definition {
            Definition::Body(body) => Some(body),
            _ => None,
        }
    }

    /// Its body, if it is a function that has one at hand.
    pub fn body_mut(&mut self) -> Option<&mut Body> {
        match &mut self.as_function_mut()?.definition {
            Definition::Body(body) => Some(body),
            _ => None,
        }
    }

    /// Whether it is defined elsewhere.
    pub fn is_declaration(&self) -> bool {
        match &self.kind {
            GlobalKind::Function(function) => matches!(function.definition, Definition::Absent),
            GlobalKind::Variable { initializer, .. } => initializer.is_none(),
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => false,
        }
    }
}

impl Context {
    /// A global, or an error if the handle is stale.
    #[inline]
    pub fn try_global(&self, id: GlobalId) -> Result<&Global, StaleHandle> {
        self.globals.get(id.0).ok_or(StaleHandle("global"))
    }

    /// A global.
    ///
    /// # Panics
    /// If the handle is stale.
    #[inline]
    #[track_caller]
    pub fn global(&self, id: GlobalId) -> &Global {
        StaleHandle::unwrap(self.try_global(id))
    }

    /// A global, to change it.
    ///
    /// # Panics
    /// If the handle is stale.
    #[track_caller]
    pub fn global_mut(&mut self, id: GlobalId) -> &mut Global {
        StaleHandle::unwrap(self.globals.get_mut(id.0).ok_or(StaleHandle("global")))
    }

    #[track_caller]
    fn home(&self, id: GlobalId) -> (ModuleId, Constant) {
        StaleHandle::unwrap(self.global(id).home.ok_or(StaleHandle("global")))
    }

    /// The constant that is a global's address.
    #[track_caller]
    pub fn address_of(&self, id: GlobalId) -> Constant {
        self.home(id).1
    }

    /// The module that a global is in.
    #[track_caller]
    #[doc(hidden)]
    pub fn module_of(&self, id: GlobalId) -> ModuleId {
        self.home(id).0
    }

    /// Whether a function has the attribute `"gc-leaf-function"`.
    #[doc(hidden)]
    pub fn is_marked_leaf(&self, function: GlobalId) -> bool {
        self.attribute_facts(self.global(function).attributes.function)
            .leaf
    }
}
