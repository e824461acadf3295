//! The control flow of generated programs: branches, switches, loops, tangles and handlers.

use crate::program::{Edge, Function};

const DEEPEST: usize = 3;

/// A block whose phis wait for edges that are not written yet.
struct Header {
    /// The line of the phi for the trip counter; those of the writable variables follow.
    first_phi: usize,
    trips: String,
    values: Vec<String>,
}

impl Function {
    pub(crate) fn sequence(&mut self, mut budget: usize, depth: usize) {
        while budget > 0 {
            if budget < 3 || depth == DEEPEST || self.rng.f64() > 0.25 {
                self.statement();
                budget -= 1;
                continue;
            }
            let inner = self.rng.usize(2..=budget.min(16));
            match self.rng.u8(..16) {
                0..3 => self.conditional(inner, depth + 1),
                3..5 => self.switch(inner, depth + 1),
                5..7 => self.tangle(1, inner, depth + 1),
                7..9 => self.tangle(2 + inner % 2, inner, depth + 1),
                9..11 => self.guarded(inner, depth + 1),
                _ => self.scoped(inner, depth + 1),
            }
            budget -= inner;
        }
    }

    pub(crate) fn value(&mut self, code: &str) -> String {
        let name = self.fresh("%c");
        self.expand(&format!("{name} = {code}"));
        name
    }

    pub(crate) fn jump(&mut self, target: &str) -> Edge {
        self.lines.push(format!("br label %{target}"));
        self.here.clone()
    }

    /// Starts a block, with phis for the variables that differ and now and then for others.
    pub(crate) fn merge(&mut self, block: &str, edges: &[Edge]) {
        self.start(block);
        for variable in 0..self.kinds.len() {
            let mut value = edges[0].values[variable].clone();
            let is_needless = self.writable.contains(&variable) && self.rng.u8(..16) == 0;
            if is_needless || edges.iter().any(|edge| edge.values[variable] != value) {
                value = self.fresh("%merged");
                let pair = |edge: &Edge| format!("[ {}, %{} ]", edge.values[variable], edge.from);
                let pairs: Vec<_> = edges.iter().map(pair).collect();
                let ty = self.kinds[variable].ty;
                self.lines
                    .push(format!("{value} = phi {ty} {}", pairs.join(", ")));
            }
            self.here.values[variable] = value;
        }
    }

    /// One arm may return, and the other may be the bare edge to the join.
    fn conditional(&mut self, budget: usize, depth: usize) {
        let [then, mut otherwise, join] = ["then", "else", "join"].map(|stem| self.fresh(stem));
        let test = match self.rng.u8(..3) {
            0 => self.value("icmp ne REF $ref, $ref"),
            _ => self.value("trunc i64 $int to i1"),
        };
        let before = self.here.clone();
        let mut edges = Vec::new();
        if self.rng.bool() {
            otherwise = join.clone();
            edges.push(before.clone());
        }
        self.lines
            .push(format!("br i1 {test}, label %{then}, label %{otherwise}"));
        self.start(&then);
        self.sequence(budget / 2, depth);
        match self.rng.u8(..12) {
            0 => self.leave(),
            _ => edges.push(self.jump(&join)),
        }
        if otherwise != join {
            self.merge(&otherwise, &[before]);
            self.sequence(budget / 2, depth);
            edges.push(self.jump(&join));
        }
        self.merge(&join, &edges);
    }

    /// Two cases go straight to the join, so it has the same predecessor twice, and one falls through.
    fn switch(&mut self, budget: usize, depth: usize) {
        let [first, second, join] = ["case", "case", "join"].map(|stem| self.fresh(stem));
        let choice = self.value("urem i64 $int, 5");
        self.lines.push(format!(
            "switch i64 {choice}, label %{first} [ i64 0, label %{join} i64 1, label %{second} \
             i64 2, label %{join} ]"
        ));
        let before = self.here.clone();
        self.start(&first);
        self.sequence(budget / 2, depth);
        let fallen = self.jump(&second);
        self.merge(&second, &[before.clone(), fallen]);
        self.sequence(budget / 2, depth);
        let last = self.jump(&join);
        self.merge(&join, &[before.clone(), last, before]);
    }

    /// A region whose `size` headers can each be entered from outside and from one another. With one
    /// header it is a plain loop; with more it is irreducible.
    fn tangle(&mut self, size: usize, budget: usize, depth: usize) {
        let outer = self.writable.clone();
        self.writable.retain(|_| self.rng.u8(..3) > 0);
        let names: Vec<_> = (0..size).map(|_| self.fresh("loop")).collect();
        let limit = match self.rng.bool() {
            true => self.rng.u8(1..4).to_string(),
            false => self.value("and i64 $int, 3"),
        };
        let mut arrivals = vec![(self.dispatch(&names), "0".to_owned())];
        let (done, before) = (self.fresh("done"), self.here.clone());
        let (mut headers, mut exits) = (Vec::new(), Vec::new());
        for name in &names {
            self.here = before.clone();
            let header = self.open_header(name);
            self.sequence(budget / size, depth);
            let trips = self.value(&format!("add i64 {}, 1", header.trips));
            let more = self.value(&format!("icmp ult i64 {trips}, {limit}"));
            let next = if size == 1 {
                name.clone()
            } else {
                self.fresh("again")
            };
            self.lines
                .push(format!("br i1 {more}, label %{next}, label %{done}"));
            exits.push(self.here.clone());
            if size > 1 {
                self.start(&next);
                self.dispatch(&names);
            }
            arrivals.push((self.here.clone(), trips));
            headers.push(header);
        }
        for header in headers {
            self.close_header(&header, &arrivals);
        }
        self.merge(&done, &exits);
        self.writable = outer;
    }

    /// Goes to any of `targets`.
    fn dispatch(&mut self, targets: &[String]) -> Edge {
        let [first, others @ ..] = targets else {
            unreachable!("a tangle has a header")
        };
        if others.is_empty() {
            return self.jump(first);
        }
        let choice = self.value(&format!("urem i64 $int, {}", targets.len()));
        let case = |(number, target)| format!("i64 {number}, label %{target}");
        let cases: Vec<_> = others.iter().enumerate().map(case).collect();
        let cases = cases.join(" ");
        self.lines
            .push(format!("switch i64 {choice}, label %{first} [ {cases} ]"));
        self.here.clone()
    }

    fn open_header(&mut self, name: &str) -> Header {
        self.start(name);
        let first_phi = self.lines.len();
        self.lines
            .resize(first_phi + 1 + self.writable.len(), String::new());
        for variable in self.writable.clone() {
            self.here.values[variable] = self.fresh("%carried");
        }
        Header {
            first_phi,
            trips: self.fresh("%trips"),
            values: self.here.values.clone(),
        }
    }

    fn close_header(&mut self, header: &Header, arrivals: &[(Edge, String)]) {
        let phi = |name: &str, ty: &str, variable: Option<usize>| {
            let pairs = arrivals.iter().map(|(edge, trips)| {
                let value = variable.map_or(trips, |variable| &edge.values[variable]);
                format!("[ {value}, %{} ]", edge.from)
            });
            format!("{name} = phi {ty} {}", pairs.collect::<Vec<_>>().join(", "))
        };
        self.lines[header.first_phi] = phi(&header.trips, "i64", None);
        for (line, &variable) in (header.first_phi + 1..).zip(&self.writable) {
            let ty = self.kinds[variable].ty;
            self.lines[line] = phi(&header.values[variable], ty, Some(variable));
        }
    }

    /// A `try` whose invokes share one pad.
    fn guarded(&mut self, budget: usize, depth: usize) {
        let [pad, join] = ["pad", "join"].map(|stem| self.fresh(stem));
        let outer = self.handler.replace((pad.clone(), Vec::new()));
        self.sequence(budget / 2, depth);
        self.expand("CALL void @collect_and_maybe_throw(i64 THROW)");
        let finished = self.jump(&join);
        let (_, throwers) = std::mem::replace(&mut self.handler, outer).unwrap();
        self.merge(&pad, &throwers);
        self.expand(match self.has_token_pads {
            true => "%.pad = landingpad token catch ptr null",
            false => {
                "%.pad = landingpad { ptr, i32 } catch ptr null\n\
                 %.exception = extractvalue { ptr, i32 } %.pad, 0\n\
                 %.payload = call ptr @__cxa_begin_catch(ptr %.exception)\n\
                 call void @__cxa_end_catch()"
            }
        });
        self.sequence(budget / 2, depth);
        let caught = self.jump(&join);
        self.merge(&join, &[finished, caught]);
    }
}
