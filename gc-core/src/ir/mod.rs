//! LLVM IR as data.
//!
//! Keywords that tenure has no use for are kept as text, so that they pass through unchanged.
//! Whatever refers to a type, a constant or a metadata node is resolved.

#[macro_use]
mod keywords;

mod aliases;
#[doc(hidden)]
pub mod attr;
mod attributes;
mod body;
mod builder;
mod call;
mod constant;
mod function_data;
mod global;
mod instruction;
mod intrinsic;
mod metadata;
mod module;
mod names;
mod opcode;
mod operands;
mod symbol_table;
mod type_names;
mod types;
mod value;
mod views;

pub(crate) use attributes::AttributeFacts;
pub use attributes::{Attribute, AttributeList, AttributeSet};
pub use body::{Body, TrackedValue};
pub use builder::Builder;
pub use call::Call;
pub use constant::{Constant, ConstantData, ConstantKind};
pub use function_data::FunctionData;
pub(crate) use function_data::FunctionDataTable;
pub use global::{Definition, Function, Global, GlobalId, GlobalKind, Linkage, Visibility};
pub use instruction::{Bundle, CallDetails, Details, DetailsId, TailKind};
pub use intrinsic::Intrinsic;
pub use metadata::{Attachment, Metadata, MetadataField, MetadataNode, NodeId};
pub use module::{Module, ModuleId, NameTaken};
pub use names::{LocalName, Symbol};
pub use opcode::Opcode;
pub(crate) use types::TypeFacts;
pub use types::{FloatKind, Signature, Type, TypeKind};
#[doc(hidden)]
pub use value::Places;
pub use value::{Block, Inst, Value, ValueKind};
pub use views::View;

/// A keyword or a short run of them, as LLVM spells it.
pub type Word = smol_str::SmolStr;

/// A vector that is usually empty, and so takes one word in its owner.
pub type ThinList<T> = thin_vec::ThinVec<T>;

/// Text from the input, unescaped. LLVM does not require it to be UTF-8.
pub type Bytes = Box<[u8]>;
