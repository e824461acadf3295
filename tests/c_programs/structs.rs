//! Random struct types, each with the functions that make, pass and read one.

use fastrand::Rng;

pub(crate) const NUMBERS: &[&str] = &["char", "short", "int", "long", "float", "double"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Layout {
    References,
    Data,
    /// References first, as in an object.
    Sorted,
    Mixed,
}

pub(crate) struct Struct {
    pub(crate) name: String,
    pub(crate) layout: Layout,
    members: Vec<String>,
    /// The path to each reference, and to each number.
    references: Vec<String>,
    numbers: Vec<String>,
}

impl Struct {
    /// It may contain some of `earlier`.
    pub(crate) fn random(rng: &mut Rng, layout: Layout, earlier: &[Self]) -> Self {
        let mut this = Self {
            name: format!("S{}", earlier.len()),
            layout,
            members: Vec::new(),
            references: Vec::new(),
            numbers: Vec::new(),
        };
        let most = rng.choice([1, 2, 4]).unwrap();
        let mut kinds = Vec::new();
        for (kind, other) in [
            (Layout::References, Layout::Data),
            (Layout::Data, Layout::References),
        ] {
            if layout != other {
                kinds.extend(vec![kind; rng.usize(1..=most)]);
            }
        }
        if layout == Layout::Mixed {
            kinds.extend((most > 1).then_some(Layout::Sorted));
            rng.shuffle(&mut kinds);
        }
        for kind in kinds {
            let nests = kind == Layout::Sorted || rng.u8(..4) == 0;
            let inner = earlier.iter().filter(|it| nests && it.layout == kind);
            let inner = rng.choice(Vec::from_iter(inner.filter(|it| it.len() < 8)));
            this.add_member(rng, kind, inner);
        }
        this
    }

    fn len(&self) -> usize {
        self.references.len() + self.numbers.len()
    }

    fn add_member(&mut self, rng: &mut Rng, kind: Layout, inner: Option<&Self>) {
        let name = format!("m{}", self.members.len());
        let itself = [String::new()];
        let (ty, references, numbers): (&str, &[String], &[String]) = match (inner, kind) {
            (Some(inner), _) => (&inner.name, &inner.references, &inner.numbers),
            (None, Layout::Data) => (rng.choice(NUMBERS).unwrap(), &[], &itself),
            (None, _) => ("Box", &itself, &[]),
        };
        let longest = if ty == "char" { 19 } else { 3 };
        let (member, elements) = match (rng.u8(..4) == 0).then(|| rng.usize(1..=longest)) {
            Some(len) => (
                format!("{name}[{len}]"),
                Vec::from_iter((0..len).map(|index| format!("{name}[{index}]"))),
            ),
            None => (name.clone(), vec![name]),
        };
        self.members.push(format!("{ty} {member};"));
        for element in elements {
            let path = |rest| format!(".{element}{rest}");
            self.references.extend(references.iter().map(path));
            self.numbers.extend(numbers.iter().map(path));
        }
    }

    pub(crate) fn definition(&self, rng: &mut Rng) -> String {
        let (name, count) = (&self.name, self.references.len());
        let each = |paths: &[String], write: &dyn Fn(&str, usize) -> String| {
            String::from_iter(paths.iter().zip(1..).map(|(path, at)| write(path, at)))
        };
        let fill = |it: &str| {
            each(&self.references, &|path, at| {
                format!("{it}{path} = box(n + {at}); ")
            }) + &each(&self.numbers, &|path, at| {
                format!("{it}{path} = (n + {at}) % 64; ")
            })
        };
        let total = |it: &str| {
            each(&self.references, &|path, at| {
                format!(" + {it}{path}->v * {at}")
            }) + &each(&self.numbers, &|path, _| format!(" + (long){it}{path}"))
        };
        let (filled, written) = (fill("s"), fill("(*p)"));
        let (taken, read) = (total("s"), total("(*p)"));
        let mut functions = vec![
            format!("T make_T(long n) {{ T s; {filled}return s; }}"),
            format!("void fill_T(T *p, long n) {{ {written}}}"),
            format!("long take_T(T s) {{ tenure_collect(); return 0{taken}; }}"),
            format!("long peek_T(const T *p) {{ tenure_collect(); return 0{read}; }}"),
            "T pass_T(T s) { tenure_collect(); return s; }".to_owned(),
        ];
        if self.layout != Layout::Mixed {
            functions.extend([
                format!("T MANAGED *new_T(void) {{ return tenure_alloc({count}, sizeof(T) - 8 * {count}); }}"),
                "T MANAGED *store_T(T s) { T MANAGED *h = new_T(); *h = s; return h; }".to_owned(),
                "T load_T(T MANAGED *h) { T s = *h; tenure_collect(); return s; }".to_owned(),
            ]);
        }
        let members = self.members.join(" ");
        let mut text = format!("typedef struct {{ {members} }} {name};\n{name} global_{name};\n");
        for function in functions {
            let linkage = rng.choice(["static", "static NOINLINE", "NOINLINE"]);
            text += &format!("{} {}\n", linkage.unwrap(), function.replace('T', name));
        }
        text
    }
}
