//! Generates random functions on the vector types of Neon and Helium, as cases for
//! `tests/include/intrinsics.h`. Floats only hold integral values, for which all vector units give
//! the same results.

use std::fmt::{self, Display, Write};

use fastrand::Rng;

const FUNCTION_COUNT: usize = 120;
const MAX_OPERATIONS: usize = 7;

#[derive(Clone, Copy, PartialEq, Eq)]
struct VectorType {
    lanes: u32,
    bits: u32,
}

impl Display for VectorType {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "<{} x i{}>", self.lanes, self.bits)
    }
}

struct BodyBuilder<'a> {
    rng: &'a mut Rng,
    text: String,
    /// The definitions of the functions that this body calls.
    callees: String,
    name_count: u32,
    values: Vec<(VectorType, String)>,
}

impl BodyBuilder<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn emit_instruction(&mut self, text: String) -> String {
        self.name_count += 1;
        self.text += &format!("  %v{} = {text}\n", self.name_count);
        format!("%v{}", self.name_count)
    }

    fn generate_address(&mut self, array: &str, index_limit: u32) -> (String, u32) {
        let offset = self.rng.u32(..index_limit) * self.pick(&[1, 4]);
        (
            format!("ptr getelementptr (i8, ptr @{array}, i32 {offset})"),
            1 << (offset | 8).trailing_zeros(),
        )
    }

    fn randomize_element_width(&mut self, ty: VectorType) -> VectorType {
        VectorType { bits: self.pick(&[8, 16, 32, 32, 64]).min(512 / ty.lanes), ..ty }
    }

    fn generate_mask(&mut self, lanes: u32) -> String {
        let (mask_type, ty) = (
            VectorType { lanes, bits: 1 },
            self.randomize_element_width(VectorType { lanes, bits: 1 }),
        );
        match self.rng.u8(..7) {
            0 => {
                let (op, left, right) = (
                    self.pick(&["and", "or", "xor"]),
                    self.generate_mask(lanes),
                    self.generate_mask(lanes),
                );
                self.emit_instruction(format!("{op} {mask_type} {left}, {right}"))
            }
            1 => {
                let (base, limit) = (self.rng.u32(..8), self.generate_scalar(32));
                let limit = self.emit_instruction(format!("and i32 {limit}, 15"));
                self.emit_instruction(format!(
                    "call {mask_type} @llvm.get.active.lane.mask(i32 {base}, i32 {limit})"
                ))
            }
            2 => {
                let predicate =
                    self.pick(&["oeq", "one", "olt", "ole", "ogt", "uge", "une", "ult"]);
                let (left, right) =
                    (self.generate_float_vector(lanes), self.generate_float_vector(lanes));
                self.emit_instruction(format!("fcmp {predicate} <{lanes} x float> {left}, {right}"))
            }
            3 => {
                let source = self.generate_operand(ty);
                self.emit_instruction(format!("trunc {ty} {source} to {mask_type}"))
            }
            _ => {
                let predicate = self
                    .pick(&["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]);
                let (left, right) = (self.generate_operand(ty), self.generate_operand(ty));
                self.emit_instruction(format!("icmp {predicate} {ty} {left}, {right}"))
            }
        }
    }

    fn generate_float_vector(&mut self, lanes: u32) -> String {
        let (op, ty) = (self.pick(&["sitofp", "uitofp"]), VectorType { lanes, bits: 8 });
        let source = self.generate_operand(ty);
        self.emit_instruction(format!("{op} {ty} {source} to <{lanes} x float>"))
    }

    fn generate_scalar(&mut self, bits: u32) -> String {
        let (address, _) = self.generate_address("input", 64);
        self.emit_instruction(format!("load i{bits}, {address}, align 1"))
    }

    fn emit_shuffle(&mut self, from: VectorType, sources: [&str; 2], lanes: u32) -> String {
        let (kind, start, width) = (self.rng.u8(..8), self.rng.u32(..from.lanes), from.lanes);
        let mask = (0..lanes).map(|lane| match kind {
            0 => start,
            1 => start + lane,
            2 => 2 * lane + start % 2,
            3 => lane / 2 + lane % 2 * width + start % 2 * width / 2,
            4 => lane ^ (start.next_power_of_two() - 1),
            5 => (lane & !1) + lane % 2 * width + start % 2,
            6 => lane + start / lanes * lanes,
            _ => self.rng.u32(..),
        });
        let mask: Vec<String> = mask.map(|lane| format!("i32 {}", lane % (2 * width))).collect();
        let [first, second] = sources;
        self.emit_instruction(format!(
            "shufflevector {from} {first}, {from} {second}, <{lanes} x i32> <{}>",
            mask.join(", ")
        ))
    }

    fn generate_operand(&mut self, ty: VectorType) -> String {
        let candidates = self.values.iter().rev().filter(|value| value.0 == ty).take(3);
        let candidates: Vec<String> = candidates.map(|value| value.1.clone()).collect();
        let (bits, narrow) = (ty.bits, VectorType { bits: self.pick(&[8, 16, 32]), ..ty });
        match self.rng.u8(..12) {
            0..6 if !candidates.is_empty() => {
                candidates[self.rng.usize(..candidates.len())].clone()
            }
            0 | 6 => {
                let lane = (self.rng.u64(..256) << (8 * self.rng.u32(..8))
                    ^ self.pick(&[0, u64::MAX])) as i64
                    >> (64 - bits);
                format!("splat (i{bits} {lane})")
            }
            7 => {
                let lanes =
                    (0..ty.lanes).map(|_| format!("i{bits} {}", self.rng.i64(..) >> (64 - bits)));
                format!("<{}>", lanes.collect::<Vec<_>>().join(", "))
            }
            1 | 8 => {
                let scalar = self.generate_scalar(bits);
                let first = self.emit_instruction(format!(
                    "insertelement {ty} poison, i{bits} {scalar}, i32 0"
                ));
                self.emit_instruction(format!(
                    "shufflevector {ty} {first}, {ty} poison, <{} x i32> zeroinitializer",
                    ty.lanes
                ))
            }
            2 | 3 | 9 | 10 if narrow.bits < bits => {
                let (op, source) =
                    (self.pick(&["sext", "sext", "zext"]), self.generate_operand(narrow));
                self.emit_instruction(format!("{op} {narrow} {source} to {ty}"))
            }
            _ => {
                let (address, align) = self.generate_address("input", 64);
                self.emit_instruction(format!("load {ty}, {address}, align {align}"))
            }
        }
    }

    /// Emits a random operation on `value` of type `ty`, and returns the result's type and name.
    fn emit_operation(&mut self, ty: VectorType, value: &str) -> (VectorType, String) {
        let (VectorType { lanes, bits }, other, mut result) = (ty, self.generate_operand(ty), ty);
        let (mask_type, lane) = (VectorType { lanes, bits: 1 }, self.rng.u32(..lanes));
        let text = match self.rng.u8(..22) {
            0..4 => format!(
                "{} {ty} {value}, {other}",
                self.pick(&["add", "sub", "mul", "and", "or", "xor"])
            ),
            4 => {
                let factor = self.generate_operand(ty);
                let product = self.emit_instruction(format!("mul {ty} {other}, {factor}"));
                format!("{} {ty} {value}, {product}", self.pick(&["add", "sub"]))
            }
            5 | 6 => {
                let shift = self
                    .emit_instruction(format!("and {ty} {other}, splat (i{bits} {})", bits - 1));
                let shift = if self.rng.bool() {
                    shift
                } else {
                    format!("splat (i{bits} {})", self.rng.u32(..bits))
                };
                format!("{} {ty} {value}, {shift}", self.pick(&["shl", "lshr", "ashr"]))
            }
            7 => {
                let name = self.pick(&[
                    "smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat",
                ]);
                format!("call {ty} @llvm.{name}({ty} {value}, {ty} {other})")
            }
            8 => format!("call {ty} @llvm.{}({ty} {value}, i1 false)", self.pick(&["abs", "ctlz"])),
            9 => {
                format!(
                    "select {mask_type} {}, {ty} {value}, {ty} {other}",
                    self.generate_mask(lanes)
                )
            }
            10 => {
                let (op, mask) = (self.pick(&["sext", "zext"]), self.generate_mask(lanes));
                format!(
                    "add {ty} {value}, {}",
                    self.emit_instruction(format!("{op} {mask_type} {mask} to {ty}"))
                )
            }
            11 | 12 => {
                result = self.randomize_element_width(ty);
                let op = if result.bits > bits {
                    self.pick(&["sext", "zext"])
                } else if result.bits < bits {
                    "trunc"
                } else {
                    "bitcast"
                };
                format!("{op} {ty} {value} to {result}")
            }
            13 | 14 => {
                result.lanes =
                    self.pick(&[lanes, lanes, lanes / 2, 2 * lanes]).clamp(2, 16.min(512 / bits));
                return (result, self.emit_shuffle(ty, [value, &other], result.lanes));
            }
            15 => {
                let factor = self.generate_operand(ty);
                let source = if self.rng.bool() {
                    other
                } else {
                    self.emit_instruction(format!("mul {ty} {other}, {factor}"))
                };
                let scalar =
                    match self.pick(&["add", "add", "add", "smin", "smax", "umin", "umax", ""]) {
                        "" => self.emit_instruction(format!(
                            "extractelement {ty} {source}, i32 {}",
                            lanes - 1 - lane
                        )),
                        name => self.emit_instruction(format!(
                            "call i{bits} @llvm.vector.reduce.{name}({ty} {source})"
                        )),
                    };
                let addend = self.generate_scalar(bits);
                format!(
                    "insertelement {ty} {value}, i{bits} {}, i32 {lane}",
                    self.emit_instruction(format!("add i{bits} {scalar}, {addend}"))
                )
            }
            16 => {
                let (op, left, right) = (
                    self.pick(&["fadd", "fsub", "fmul"]),
                    self.generate_float_vector(lanes),
                    self.generate_float_vector(lanes),
                );
                let float =
                    self.emit_instruction(format!("{op} <{lanes} x float> {left}, {right}"));
                format!(
                    "xor {ty} {value}, {}",
                    self.emit_instruction(format!(
                        "call {ty} @llvm.fptosi.sat(<{lanes} x float> {float})"
                    ))
                )
            }
            17 => {
                let ((address, align), mask) =
                    (self.generate_address("input", 64), self.generate_mask(lanes));
                let address = address.replacen("ptr", &format!("ptr align {align}"), 1);
                format!("call {ty} @llvm.masked.load({address}, {mask_type} {mask}, {ty} {value})")
            }
            18 => {
                result.bits =
                    self.pick(&[8, 16, 32, 64]).clamp(lanes * bits / 16, lanes * bits / 2).max(8);
                result.lanes = lanes * bits / result.bits;
                format!("bitcast {ty} {value} to {result}")
            }
            19 => return (ty, self.emit_predicated_loops(ty, value, &other)),
            20 => return (ty, self.emit_call(ty, value, &other)),
            _ => return (ty, self.emit_loop(ty, value, &other)),
        };
        (result, self.emit_instruction(text))
    }

    /// Emits a call that passes `value` and `other` and returns their difference.
    fn emit_call(&mut self, ty: VectorType, value: &str, other: &str) -> String {
        let (name, word) = (format!("@sub{}", self.rng.u64(..)), self.generate_scalar(32));
        self.callees += &format!(
            "define {ty} {name}({ty} %a, i32 %word, {ty} %b) noinline nounwind {{
               %difference = sub {ty} %a, %b
               ret {ty} %difference
             }}\n"
        );
        self.emit_instruction(format!("call {ty} {name}({ty} {value}, i32 {word}, {ty} {other})"))
    }

    /// Emits a tail-folded loop as the vectoriser would, within an outer loop that runs it with
    /// every number of inactive lanes in the last iteration.
    fn emit_predicated_loops(&mut self, ty: VectorType, value: &str, other: &str) -> String {
        let (VectorType { lanes, bits }, mask) = (ty, VectorType { bits: 1, ..ty });
        let (label, op) = (self.create_label(), self.pick(&["add", "sub", "mul", "xor"]));
        let (round_up_addend, max_count, align) = (lanes - 1, 2 * lanes + 1, bits / 8);
        // Accumulating the inactive lanes too must prevent tail predication.
        let inactive_value = self.pick(&["sum", "old", "old", "old"]);
        self.text += &format!(
            "  br label %{label}.in
             {label}.in:
               br label %{label}.outer
             {label}.outer:
               %{label}.n = phi i32 [1, %{label}.in], [%{label}.more, %{label}.latch]
               %{label}.start = phi {ty} [{value}, %{label}.in], [%{label}.new, %{label}.latch]
               %{label}.up = add i32 %{label}.n, {round_up_addend}
               %{label}.end = and i32 %{label}.up, -{lanes}
               br label %{label}
             {label}:
               %{label}.i = phi i32 [0, %{label}.outer], [%{label}.next, %{label}]
               %{label}.old = phi {ty} [%{label}.start, %{label}.outer], [%{label}.new, %{label}]
               %{label}.m = call {mask} @llvm.get.active.lane.mask(i32 %{label}.i, i32 %{label}.n)
               %{label}.from = getelementptr i{bits}, ptr @input, i32 %{label}.i
               %{label}.to = getelementptr i{bits}, ptr @memory, i32 %{label}.i
               %{label}.x = call {ty} @llvm.masked.load(ptr align {align} %{label}.from, {mask} %{label}.m, {ty} zeroinitializer)
               %{label}.y = {op} {ty} %{label}.x, {other}
               call void @llvm.masked.store({ty} %{label}.y, ptr align {align} %{label}.to, {mask} %{label}.m)
               %{label}.sum = add {ty} %{label}.old, %{label}.y
               %{label}.new = select {mask} %{label}.m, {ty} %{label}.sum, {ty} %{label}.{inactive_value}
               %{label}.next = add nuw i32 %{label}.i, {lanes}
               %{label}.done = icmp eq i32 %{label}.next, %{label}.end
               br i1 %{label}.done, label %{label}.latch, label %{label}
             {label}.latch:
               %{label}.more = add i32 %{label}.n, 1
               %{label}.last = icmp eq i32 %{label}.n, {max_count}
               br i1 %{label}.last, label %{label}.out, label %{label}.outer
             {label}.out:\n"
        );
        format!("%{label}.new")
    }

    fn create_label(&mut self) -> String {
        self.name_count += 1;
        format!("l{}", self.name_count)
    }

    /// Emits a loop that carries a vector and a mask.
    fn emit_loop(&mut self, ty: VectorType, value: &str, other: &str) -> String {
        let (mask, mask_type) = (self.generate_mask(ty.lanes), VectorType { bits: 1, ..ty });
        let label = self.create_label();
        self.text += &format!(
            "  br label %{label}.in\n{label}.in:\n  br label %{label}\n{label}:\n  %{label}.n = phi i32 [0, %{label}.in], [%{label}.next, %{label}]\n  \
             %{label}.v = phi {ty} [{value}, %{label}.in], [%{label}.sum, %{label}]\n  %{label}.m = phi {mask_type} [{mask}, %{label}.in], [%{label}.c, %{label}]\n  \
             %{label}.odd = trunc i32 %{label}.n to i1\n  %{label}.p = select {mask_type} %{label}.m, {ty} %{label}.v, {ty} {other}\n  \
             %{label}.q = select i1 %{label}.odd, {ty} %{label}.p, {ty} {value}\n  %{label}.sum = add {ty} %{label}.v, %{label}.q\n  \
             %{label}.c = icmp slt {ty} %{label}.sum, {other}\n  %{label}.next = add i32 %{label}.n, 1\n  %{label}.done = icmp eq i32 %{label}.next, 4\n  \
             br i1 %{label}.done, label %{label}.out, label %{label}\n{label}.out:\n"
        );
        format!("%{label}.sum")
    }

    fn emit_store(&mut self, ty: VectorType, value: &str) {
        let (address, align) = self.generate_address("memory", 128);
        let line = if self.rng.u8(..4) == 0 {
            let (mask, address) = (
                self.generate_mask(ty.lanes),
                address.replacen("ptr", &format!("ptr align {align}"), 1),
            );
            format!(
                "call void @llvm.masked.store({ty} {value}, {address}, <{} x i1> {mask})",
                ty.lanes
            )
        } else {
            format!("store {ty} {value}, {address}, align {align}")
        };
        self.text += &format!("  {line}\n");
    }
}

pub fn generate_module(seed: u64) -> Result<String, fmt::Error> {
    let (mut rng, mut cases) = (Rng::with_seed(seed), String::new());
    let mut text = String::from(
        "@input = external global i8, align 32\n@memory = external global i8, align 32\n",
    );
    for index in 0..FUNCTION_COUNT {
        let mut body = BodyBuilder {
            rng: &mut rng,
            text: String::new(),
            callees: String::new(),
            name_count: 0,
            values: Vec::new(),
        };
        let lanes = body.pick(&[2, 4, 4, 8, 16]);
        let ty = body.randomize_element_width(VectorType { lanes, bits: 1 });
        let mut last = (ty, body.generate_operand(ty));
        for _ in 0..body.rng.usize(1..=MAX_OPERATIONS) {
            last = body.emit_operation(last.0, &last.1);
            body.values.push(last.clone());
        }
        // Keeping earlier values live until the end raises register pressure.
        let live_count = body.pick(&[1, 1, MAX_OPERATIONS]);
        for (ty, value) in body.values.clone().into_iter().rev().take(live_count) {
            body.emit_store(ty, &value);
        }
        writeln!(text, "define void @f{index}() nounwind {{\n{}  ret void\n}}", body.text)?;
        text += &body.callees;
        writeln!(text, "@name{index} = constant [5 x i8] c\"f{index:<3}\\00\"")?;
        write!(cases, "ptr @name{index}, ptr @f{index}, ")?;
    }
    Ok(text + &format!("@cases = constant [{} x ptr] [{cases}ptr null]\n", 2 * FUNCTION_COUNT + 1))
}
