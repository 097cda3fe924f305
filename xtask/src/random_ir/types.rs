//! The types of a random program, and constants of them.

use std::fmt::{self, Display};

use fastrand::Rng;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Int(u32),
    /// The width is 16, 32 or 64 bits.
    Float(u32),
    Vector(u32, Box<Type>),
    Array(u32, Box<Type>),
    Struct(Vec<Type>),
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

impl Type {
    pub fn generate_integer(rng: &mut Rng) -> Type {
        Type::Int(match rng.u8(..10) {
            0..3 => 32,
            3..7 => pick(rng, &[1, 8, 16, 64]),
            7 => pick(rng, &[24, 40, 48, 63, 96, 128, 129, 256]),
            _ => rng.u32(2..72),
        })
    }

    pub fn generate_float(rng: &mut Rng) -> Type {
        Type::Float(pick(rng, &[16, 32, 32, 64, 64]))
    }

    /// Returns a type from `generate_scalar`, or occasionally a vector of it.
    pub fn generate_scalar_or_vector(rng: &mut Rng, generate_scalar: fn(&mut Rng) -> Type) -> Type {
        match generate_scalar(rng) {
            lane if rng.u8(..6) == 0 && lane.bits() <= 64 => {
                Type::Vector(pick(rng, &[1, 2, 3, 4, 8]), Box::new(lane))
            }
            scalar => scalar,
        }
    }

    pub fn generate(rng: &mut Rng) -> Type {
        match rng.u8(..12) {
            0 => Type::Struct((0..rng.u8(1..5)).map(|_| Type::generate(rng)).collect()),
            1 => Type::Array(rng.u32(1..4), Box::new(Type::generate(rng))),
            2..5 => Type::generate_scalar_or_vector(rng, Type::generate_float),
            _ => Type::generate_scalar_or_vector(rng, Type::generate_integer),
        }
    }

    /// Returns a type to which a front end lowers a C argument.
    pub fn generate_abi_type(rng: &mut Rng) -> Type {
        let scalar = if rng.bool() {
            Type::Int(pick(rng, &[8, 16, 32, 32, 64]))
        } else {
            Type::Float(pick(rng, &[32, 64]))
        };
        match (rng.u8(..6), scalar) {
            (0, scalar @ (Type::Int(32 | 64) | Type::Float(_))) => {
                Type::Array(rng.u32(1..5), Box::new(scalar))
            }
            (1, float @ Type::Float(_)) => Type::Struct(vec![float; rng.usize(1..5)]),
            (_, scalar) => scalar,
        }
    }

    pub fn scalar_type(&self) -> &Type {
        match self {
            Type::Vector(_, lane) => lane,
            other => other,
        }
    }

    /// Replaces the scalar type with `scalar`, keeping the lane count of a vector.
    pub fn with_scalar(&self, scalar: Type) -> Type {
        match self {
            Type::Vector(lanes, _) => Type::Vector(*lanes, Box::new(scalar)),
            _ => scalar,
        }
    }

    /// The width of a scalar or a vector, or 0 for an aggregate.
    pub fn bits(&self) -> u32 {
        match self {
            Type::Int(bits) | Type::Float(bits) => *bits,
            Type::Vector(lanes, lane) => lanes * lane.bits(),
            Type::Array(..) | Type::Struct(_) => 0,
        }
    }

    /// The types of the lanes, elements or fields.
    pub fn get_member_types(&self) -> Vec<Type> {
        match self {
            Type::Vector(count, member) | Type::Array(count, member) => {
                vec![(**member).clone(); *count as usize]
            }
            Type::Struct(fields) => fields.clone(),
            Type::Int(_) | Type::Float(_) => Vec::new(),
        }
    }

    /// Returns the type's mangling in the name of an overloaded intrinsic.
    pub fn get_intrinsic_suffix(&self) -> String {
        match self {
            Type::Float(bits) => format!("f{bits}"),
            Type::Vector(lanes, lane) => format!("v{lanes}{}", lane.get_intrinsic_suffix()),
            other => other.to_string(),
        }
    }

    /// Returns the constant that has the scalar literal `text` in every lane.
    pub fn format_splat(&self, text: impl Display) -> String {
        match self {
            Type::Vector(_, lane) => format!("splat ({lane} {text})"),
            _ => text.to_string(),
        }
    }

    /// Returns a constant, biased towards boundary values.
    pub fn generate_constant(&self, rng: &mut Rng) -> String {
        let mut generate_members = || {
            self.get_member_types()
                .iter()
                .map(|member| format!("{member} {}", member.generate_constant(rng)))
                .collect::<Vec<_>>()
                .join(", ")
        };
        match *self {
            Type::Vector(..) => format!("<{}>", generate_members()),
            Type::Array(..) => format!("[{}]", generate_members()),
            Type::Struct(_) => format!("{{ {} }}", generate_members()),
            Type::Int(bits) => {
                let (bits, bit) = (bits.min(128), rng.u32(..bits.min(128)));
                let value = match rng.u8(..8) {
                    0 | 1 => rng.i128(-2..10),
                    2 => rng.i128(-300..300),
                    3 => (1_i128 << bit).wrapping_add(rng.i128(-1..2)),
                    4 => (1_i128 << (bits - 1)).wrapping_add(rng.i128(-1..2)),
                    5 => rng.i128(-1..256) << bit,
                    _ => rng.i128(..),
                };
                (value << (128 - bits) >> (128 - bits)).to_string()
            }
            Type::Float(16) => format!("0xH{:04X}", rng.u16(..0x7c01) | rng.u16(..2) << 15),
            Type::Float(bits) => {
                let value = match rng.u8(..4) {
                    0 => pick(
                        rng,
                        &[
                            0.0,
                            -0.0,
                            1.0,
                            0.5,
                            -2.5,
                            f64::INFINITY,
                            f64::NAN,
                            2_147_483_648.0,
                            1e-42,
                        ],
                    ),
                    1 => rng.i32(-100..100).into(),
                    _ => (rng.f64() - 0.5) * 2_f64.powi(rng.i32(-8..70)),
                };
                format!(
                    "0x{:016X}",
                    if bits == 32 { f64::from(value as f32) } else { value }.to_bits()
                )
            }
        }
    }
}

impl Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Int(bits) => write!(out, "i{bits}"),
            Type::Float(16) => out.write_str("half"),
            Type::Float(32) => out.write_str("float"),
            Type::Float(_) => out.write_str("double"),
            Type::Vector(lanes, lane) => write!(out, "<{lanes} x {lane}>"),
            Type::Array(count, element) => write!(out, "[{count} x {element}]"),
            Type::Struct(fields) => write!(
                out,
                "{{ {} }}",
                fields.iter().map(Type::to_string).collect::<Vec<_>>().join(", ")
            ),
        }
    }
}
